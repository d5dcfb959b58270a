"""Kubernetes' own types: quantities, taints, pod specs, and the `Inventory` of all objects."""
