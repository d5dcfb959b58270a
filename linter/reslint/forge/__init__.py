"""Clients for GitLab and GitHub, which keep one note on a merge request up to date."""
