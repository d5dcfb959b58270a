"""Finds the releases that a folder holds."""
