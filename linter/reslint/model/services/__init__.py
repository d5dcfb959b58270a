"""The way of a request: entry points, Services, and the pods that can serve each port.

Start at `service.py`. `index.py` reads those of a cluster, and `entry_points.py` the ways in.
"""
