"""The suite's one error."""


class ConformanceError(Exception):
    """An observation or a comparison could not be made."""
