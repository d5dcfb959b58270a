"""Turns the fixes that findings carry into changes to files, and proves each before keeping it.

Start at `run`, which hands each target to its backend: `manifests`, `kustomize` or `chart`. A
backend asks `plan` which fixes to make, and `plan` asks `safety` what each one rests on. The
`other_*` modules find what else reads an edited file. `files` holds the edits until the end.
"""
