"""A CronJob's schedule."""

import re

from reslint.validate.faults import Fault, Faults

_ZONES_REFUSED_IN = 29

_FIELDS = (("minute", 0, 59), ("hour", 0, 23), ("day", 1, 31), ("month", 1, 12), ("weekday", 0, 6))
_NAMES = {
    "month": ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"),
    "weekday": ("sun", "mon", "tue", "wed", "thu", "fri", "sat"),
}
_SHORTHAND = r"@(yearly|annually|monthly|weekly|daily|midnight|hourly|every .+)"
_RANGE = r"(?:[*?]|(\w{1,9})(?:-(\w{1,9}))?)(?:/0*[1-9][0-9]*)?"
_HINT = "Write minute, hour, day, month and weekday, as in `30 2 * * 1-5`."


def schedule_faults(schedule: str, minor: int) -> Faults:
    if schedule.startswith(("TZ=", "CRON_TZ=")):
        if minor >= _ZONES_REFUSED_IN:
            yield Fault((), "cannot name a time zone", "Move the zone to timeZone.")
        return
    if re.fullmatch(_SHORTHAND, schedule):
        return
    parts = schedule.split()
    if len(parts) != len(_FIELDS):
        yield Fault((), f"needs five fields, not {len(parts)}", _HINT)
        return
    for part, (name, lowest, highest) in zip(parts, _FIELDS, strict=True):
        if not all(_is_range(item, name, lowest, highest) for item in part.split(",") if item):
            yield Fault((), f"has an invalid {name}, which runs from {lowest} to {highest}", _HINT)


def _is_range(text: str, name: str, lowest: int, highest: int) -> bool:
    match = re.fullmatch(_RANGE, text.lower(), re.ASCII)
    if not match:
        return False
    named = {word: number for number, word in enumerate(_NAMES.get(name, ()), lowest)}
    ends = [int(end) if end.isdigit() else named.get(end, -1) for end in match.groups() if end]
    return ends == sorted(ends) and all(lowest <= end <= highest for end in ends)
