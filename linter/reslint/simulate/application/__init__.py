"""The verdict with needs: what falls with a workload, up to the entry points.

Start at `application.py`, which builds the graph of needs. `settle.py` spreads verdicts over it.
"""
