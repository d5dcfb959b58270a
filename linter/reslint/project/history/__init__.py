"""What was there before: the baseline, and the base revision.

Either gives the `facts` of each object. `renames.py` finds what each is today, and `comparison.py`
tells the rules what has changed. `accepted.py` reads a baseline's entries for one run, and
`base_revision.py` checks the earlier commit.
"""
