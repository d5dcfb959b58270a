"""The workloads on one cluster, and the resources and quotas that they compete for."""
