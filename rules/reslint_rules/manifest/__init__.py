"""Manifests that do not say what their author meant."""
