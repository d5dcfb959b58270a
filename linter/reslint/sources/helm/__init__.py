"""Helm charts.

Start at `target.py`. `chart.py` reads a chart's files, `command.py` runs Helm on them, and
`render.py` puts the cache in front of that. `trace/` leads a rendered field back to its line, with
the reader in `template/`. `discover/` finds charts, and `matching/` pairs them with declarations.
"""
