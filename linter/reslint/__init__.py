"""What is left of a Kubernetes release when a zone or a node goes down.

The public names are in `reslint.api`.
"""

__version__ = "0.1.0"
