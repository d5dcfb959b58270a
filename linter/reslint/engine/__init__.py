"""Runs the rules, and applies severities, waivers and fingerprints to what they find.

Start at `run.py`. It takes a `ReleaseSet` (`releases.py`), calls the rules (`checks.py`), and has
`collect.py` turn their findings into a `Report` (`result.py`).
"""
