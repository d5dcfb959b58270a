"""Fixes plain manifests, in their own text."""
