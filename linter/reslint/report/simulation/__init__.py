"""The reports of `simulate`."""
