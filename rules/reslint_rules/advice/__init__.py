"""What several rules advise, worked out in one place so that no advice contradicts another."""
