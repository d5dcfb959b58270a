"""Decides which fixes to make, and proves that none of them makes anything worse."""
