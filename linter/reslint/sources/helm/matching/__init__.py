"""Tells whether a chart target renders what a declaration deploys. Start at `matcher.py`."""
