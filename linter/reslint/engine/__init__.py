"""Runs the rules, and applies severities, waivers and the baseline to what they find."""
