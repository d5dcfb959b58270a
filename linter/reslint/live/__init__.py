"""Where pods really stand, from a snapshot of a running cluster."""
