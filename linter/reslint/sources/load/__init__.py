"""Reads or renders each target."""
