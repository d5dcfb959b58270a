"""What is done to a running case: one module to a kind of trial."""
