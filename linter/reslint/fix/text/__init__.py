"""Changes YAML and JSON in place, so that all that need not change stays as it was written."""
