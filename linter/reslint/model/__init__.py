"""Documents, turned into the workloads of a release and the cluster that they run on.

Start at `release.py`, which builds a `Release` in this order: `kinds/` makes a `Workload` of each
object that runs pods, `workloads/` joins it to its autoscalers, budgets, volumes and webhooks, and
`quorum/` finds the voters. `services/` and `calls/` tell who reaches whom. They all build on
`kube/`, Kubernetes' own types, and on `programs/`, what a container runs. `cluster/` has the nodes.
"""
