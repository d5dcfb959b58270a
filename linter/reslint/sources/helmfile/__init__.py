"""helmfile, which tells the releases of an environment. They are then rendered like any others.

Start at `source.py`. `state.py` has `command.py` run helmfile, and `releases.py` reads the result.
A helmfile may be a template, so `layout.py` and `lines.py` read its files through `outline.py`.
"""
