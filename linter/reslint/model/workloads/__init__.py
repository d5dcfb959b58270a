"""A workload, and the objects of its release that bear on it."""
