"""Tells a safe fix from an unsafe or a harmful one, by what it does to the pods that run today."""
