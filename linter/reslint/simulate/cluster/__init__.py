"""The workloads on one cluster, and the resources and quotas that they compete for.

Start at `state.py`. It takes each workload's input (`workloads.py`), poses its problem
(`build.py`), and sums up what the other pods can do to it (`contention.py`).
"""
