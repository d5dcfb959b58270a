"""Terraform and OpenTofu: what a root module or a plan deploys. Start at `target.py`.

`evaluation.py` (with `language/`) or `plan.py` gives each `Resource` its values. A Helm release
then goes through `helm_release.py`, and any other resource through `objects.py`.
"""
