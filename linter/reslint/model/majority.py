"""The arithmetic of a quorum."""


def majority_of(voters: int, threshold: int = 0) -> int:
    """Return the votes that a decision takes. `threshold` is a configured minimum, if any."""
    return max(voters // 2 + 1, threshold)


def failures_tolerated(voters: int, running: int | None = None, threshold: int = 0) -> int:
    """Return how many more voters may fail. By default all of them are running."""
    return max((voters if running is None else running) - majority_of(voters, threshold), 0)
