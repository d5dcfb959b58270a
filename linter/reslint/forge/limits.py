"""How GitLab and GitHub say "not now", and how long they mean."""

import time
from email.message import Message
from email.utils import mktime_tz, parsedate_tz

#: What GitHub asks for when a secondary limit names no time.
_UNSTATED_SECONDS = 60


def is_rate_limited(status: int, headers: Message, said: str) -> bool:
    """GitHub answers 403 both to a token that may not post and to one that posts too often."""
    is_spent = headers.get("X-RateLimit-Remaining") == "0"
    is_told = "Retry-After" in headers or "rate limit" in said.lower()
    return status == 429 or (status == 403 and (is_spent or is_told))


def seconds_to_wait(status: int, headers: Message, attempt: int) -> float:
    after = headers.get("Retry-After", "").strip()
    if after.isdecimal():
        return float(after)
    if date := parsedate_tz(after):
        return _until(mktime_tz(date))
    for prefix in ("X-RateLimit", "RateLimit"):
        reset = headers.get(f"{prefix}-Reset", "")
        if headers.get(f"{prefix}-Remaining") == "0" and reset.isdecimal():
            return _until(float(reset))
    return _UNSTATED_SECONDS if status == 403 else float(2**attempt)


def _until(moment: float) -> float:
    """At least a second, since the two clocks may differ."""
    return max(moment - time.time(), 1)
