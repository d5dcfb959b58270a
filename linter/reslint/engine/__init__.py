"""Runs the rules, and applies severities, waivers and fingerprints to what they find."""
