"""What was there before: the baseline, and the base revision."""
