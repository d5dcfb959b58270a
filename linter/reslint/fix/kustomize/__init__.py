"""Fixes a kustomization, in the file that holds each field or else with a patch of its own.

Start at `backend`; `flux` adapts it to a Flux Kustomization. `readers` finds the other overlays
that an edit reaches, and `other_overlays` decides whether they may get it.
"""
