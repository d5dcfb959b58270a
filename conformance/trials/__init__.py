"""What is done to a running case, a module for each kind of trial, and what is seen of it."""
