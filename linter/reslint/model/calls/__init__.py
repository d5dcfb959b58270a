"""Who needs whom: the Services that each workload calls, as declared or as its manifests show.

Start at `graph.py`. `evidence.py` finds the addresses, and `dns.py` leads each to a Service.
"""
