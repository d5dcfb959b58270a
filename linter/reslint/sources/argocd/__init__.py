"""Argo CD: what Applications deploy. Start at `source.py`.

`application.py` reads one source, which becomes a target in `chart.py`, `kustomization.py` or
`directory.py`; `deployment.py` has what those share. `clusters.py` names the destination, and
`sets/` works out the Applications of an ApplicationSet.
"""
