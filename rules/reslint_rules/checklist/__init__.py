"""What every replicated workload should have."""
