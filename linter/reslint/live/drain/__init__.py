"""What `kubectl drain` would do to one node of a snapshot.

Start at `simulation.py`, which evicts the pods and makes the `DrainPlan` of `plan.py`. For each pod
it asks, in the order of Kubernetes:

- may it be evicted? `budgets.py`, `webhooks.py`
- is its replacement created? `creation.py`, `webhooks.py`
- does that find a node? `replacement.py`, `volumes.py`; if not, `preemption.py` and `victims.py`
- could the real cluster do otherwise? `unknowns.py`, `contention.py`
"""
