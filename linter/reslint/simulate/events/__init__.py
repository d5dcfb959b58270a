"""What happens to placed pods: a drain, a rollout, a scale-down, and recovery from a loss."""
