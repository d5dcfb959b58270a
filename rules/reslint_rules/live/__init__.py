"""What `verify` finds in a running cluster."""
