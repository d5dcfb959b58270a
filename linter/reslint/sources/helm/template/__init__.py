"""Reads a chart's templates closely enough to tell which values key feeds which field.

Only Helm renders. This follows values through `with`, `range`, variables and `include`, also
into the branches that are switched off, and calls whatever it cannot work out unknown.
"""
