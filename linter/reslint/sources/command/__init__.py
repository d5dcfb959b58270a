"""Manifests that a command of the repository prints: jsonnet, cue, ytt or a script."""
