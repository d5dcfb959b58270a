"""What is deployed where. Start at `source.py`, the protocol, and `registry.py`, its kinds.

A run reads the config (`config.py`), finds its targets (`discover/`), reads or renders them
(`load.py`), and sets apart what is never applied together (`environments/`). A target may declare
further releases (`declaration.py`), and `declared/` accounts for each of those. `changed/` narrows
a run to what a commit touches. `cache/`, `programs/` and `release/` serve the kinds, each of which
has one of the other folders.
"""
