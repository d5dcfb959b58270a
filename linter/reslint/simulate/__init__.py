"""What the scheduler and the controllers may do with a release, and what that leaves."""
