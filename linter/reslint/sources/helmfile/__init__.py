"""Helmfiles."""
