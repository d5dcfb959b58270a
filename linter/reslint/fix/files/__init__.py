"""Changes YAML and JSON files in place, so that all else stays as it was written.

Start at `file`, which splits a file into each document's `part`; `splice` edits the text of one.
`workspace` holds the results until they are written, and `diff` shows them.
"""
