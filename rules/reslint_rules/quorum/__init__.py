"""Quorums, and the platform under them."""
