"""Tells a safe fix from an unsafe or a harmful one, by what it does to the pods that run today.

Start at `risks`, which asks the other modules about each workload's `Upgrade`.
"""
