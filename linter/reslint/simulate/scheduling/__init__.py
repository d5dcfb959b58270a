"""The scheduler's filters, and every placement that they allow.

Start at `problem.py`, the input, and `solver.py`, which picks between the closed forms
(`bounds.py`) and the search (`search.py`). `slots.py`, `shared_nodes.py` and `packing.py` are for
busy nodes.
"""
