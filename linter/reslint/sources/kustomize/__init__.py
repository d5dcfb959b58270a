"""Kustomizations. Start at `target.py`.

`kustomization.py` reads the file. `command.py` builds it, under the cache key of `inputs.py`.
`trace.py` and `patches.py` lead a built field back to its line, and `discovery.py` tells the
overlays that are deployed from their bases.
"""
