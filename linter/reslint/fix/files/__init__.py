"""Changes YAML and JSON files in place, so that all else stays as it was written."""
