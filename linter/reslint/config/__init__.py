"""The profile, `.reslint.yaml` and the flags, turned into the settings of each target.

Start at `settings.py`, which has the result. `file.py` opens the config and checks it against
its schema, and `load.py` lays the layers over each other. Targets are read in `sources/config.py`.
"""
