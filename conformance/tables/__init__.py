"""Puts the rows of the scheduler's own test tables to reslint, from a checkout of Kubernetes."""
