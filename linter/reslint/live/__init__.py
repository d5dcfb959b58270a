"""`verify`: where pods really stand, from a snapshot of a running cluster.

`reading.py` reads the input, `snapshot.py` indexes its pods, and `placement.py` gives each to its
workload. `votes.py` counts the quorums, `drain/` answers `--without`, and `retire.py` `--retire`.
`cluster.py` puts those together as the `LiveCluster`, on which `run.py` runs the `live-` rules.
"""

#: Every built-in kind on which an answer can depend.
KINDS = (
    "nodes,pods,deploy,sts,rs,pdb,ds,pvc,pv,storageclasses,cm,ns,quota,limits,pc,sa"
    ",runtimeclasses,svc,validatingwebhookconfigurations,mutatingwebhookconfigurations"
)
KUBECTL = f"kubectl get {KINDS} -A -o yaml"
