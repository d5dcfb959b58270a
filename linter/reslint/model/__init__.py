"""Documents, turned into the workloads of a release and the cluster that they run on."""
