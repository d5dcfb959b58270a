"""Charts and kustomizations: what they are made of, and what the real programs make of them."""
