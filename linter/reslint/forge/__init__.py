"""Clients for GitLab and GitHub, which keep one note on a merge request up to date.

`destination.py` reads the job's variables, `client.py` speaks HTTP, and `notes.py` publishes,
through `gitlab.py` or `github.py`. `threads.py` marks the lines of a GitLab diff.
"""
