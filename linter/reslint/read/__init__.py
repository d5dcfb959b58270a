"""Bytes, folders, charts, kustomizations and git refs, turned into documents."""
