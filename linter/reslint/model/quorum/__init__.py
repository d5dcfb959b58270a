"""Tells which workloads are the voters of a quorum."""

VAULT = "Vault Raft"
