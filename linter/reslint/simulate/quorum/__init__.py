"""Where the voters of a quorum can stand."""
