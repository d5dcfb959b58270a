"""Edits a chart of the user's own: its values, its templates and its schema.

Start at `backend`. `origins` finds the line that writes a field. `fields` and `budget` write the
new lines, `sections` names their keys, and `values` puts those into the files. `copy` renders the
result, and `releases` proves it for the chart's other releases.
"""
