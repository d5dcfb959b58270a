"""A workload, and the objects of its release that bear on it.

`workload.py` has the types. Most other files read one sort of object, and join it to workloads.
"""
