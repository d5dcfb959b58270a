"""Kubernetes' own value types: quantities, selectors, taints and pod specs."""
