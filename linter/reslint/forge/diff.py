"""Which lines a unified diff shows."""

import re

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")


def shown_lines(diff: str) -> dict[int, int | None]:
    """By its number in the new file, each line's number in the old one; None if it was added."""
    shown: dict[int, int | None] = {}
    old = new = 0
    for line in diff.split("\n"):
        if hunk := _HUNK.match(line):
            old, new = int(hunk[1]), int(hunk[2])
        elif new and line.startswith(("+", " ")):
            is_kept = line[0] == " "
            shown[new] = old if is_kept else None
            old, new = old + is_kept, new + 1
        elif line.startswith("-"):
            old += 1
    return shown
