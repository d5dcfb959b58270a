"""Where pods really stand, from a snapshot of a running cluster."""

#: Every built-in kind on which an answer can depend.
KINDS = (
    "nodes,pods,deploy,sts,rs,pdb,ds,pvc,pv,storageclasses,cm,ns,quota,limits,pc,sa"
    ",runtimeclasses,svc,validatingwebhookconfigurations,mutatingwebhookconfigurations"
)
KUBECTL = f"kubectl get {KINDS} -A -o yaml"
