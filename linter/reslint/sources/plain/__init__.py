"""Manifests that are applied as they are written, or piped in."""
