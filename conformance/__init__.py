"""Tests reslint against a real Kubernetes control plane. Development code: not in the wheel."""
