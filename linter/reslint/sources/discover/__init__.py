"""Finds the targets of a run. Start at `targets_for` in `targets.py`.

`scan.py` searches a folder, and `declarations.py` reads what its files declare, as written.
`declared_targets.py` renders from the top down, and gives each declared release a target.
`unlisted.py` finds what the config's targets leave out, and `undeployed.py` what nothing deploys.
"""
