"""Runs other programs within limits, and keeps secrets out of what they print."""
