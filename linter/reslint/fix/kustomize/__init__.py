"""Fixes a kustomization, in the file that holds each field or else with a patch of its own."""
