"""Fixes a chart with values, whose keys are found by experiment.

Start at `backend`. `search` finds the keys, and `renderer` runs Helm with them. `release` does the
same for a declared release, and `own` also edits the templates of a chart that is the user's.
"""
