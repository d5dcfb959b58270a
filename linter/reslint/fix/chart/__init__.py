"""Fixes a chart with values, whose keys are found by experiment."""
