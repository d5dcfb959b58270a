"""What the scheduler reads of each workload and each node."""
