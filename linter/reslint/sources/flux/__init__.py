"""Flux: what Kustomizations and HelmReleases deploy. Start at `source.py`.

`kustomization.py` declares a `target.py`, which is worked out in `plan.py`, built in `build.py` and
led back to its lines in `trace.py`. `helm_release.py` describes a release for `sources/release/`.
Both find their sources, ConfigMaps and Secrets through `lookup.py`.
"""
