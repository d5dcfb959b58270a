"""The charts that other programs deploy, set against the chart targets."""
