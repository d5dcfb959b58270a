"""Sets the releases that a repository declares against the targets that a run judges.

Start at `not_judged.py`, which words the errors. `releases.py` gathers the declarations, and
`coverage.py` finds the target that stands for each. `paths.py` finds the files and folders that
nothing uses, and `account.py` gives the report each release's status.
"""
