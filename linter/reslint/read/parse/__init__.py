"""YAML and JSON, parsed as kubectl and Helm parse them."""
