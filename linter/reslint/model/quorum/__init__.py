"""Tells which workloads are the members of a data store, what it needs, and what is amiss in it.

Start at `assemble.py`. `systems.py` asks each store of `stores.json` about each container: through
`described.py`, or through a reader of its own such as `etcd.py`. `arithmetic.py` and `kafka.py`
count the pods that a store can spare, and `faults.py` finds the mistakes that rules report.
"""

VAULT = "Vault Raft"
