"""A Helm release that another program installs. Flux, Argo CD, helmfile and Terraform yield it.

A source fills in `description.py` with the values of `layers.py`, and passes that to `deploying`
in `target.py`, which renders it.
"""
