"""What a change bears on.

`touched.py` picks the releases that the hook checks. `base_targets.py` finds what those that are
checked were at the commit of `--base`.
"""
