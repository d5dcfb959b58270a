"""What turns a failure, a drain or a rollout into an outage."""
