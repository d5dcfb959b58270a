"""Whether a list that a fix changes, such as the tolerations, still holds what it held."""

from typing import Any

from reslint.fix.files.data import items_of
from reslint.read.data import value_at


def keeps_entries(present: Any, wanted: Any, rendered: Any) -> bool:
    """Each entry is still there, as often as it was, and changed only in what the fix changes."""
    present, wanted, left = map(items_of, (present, wanted, rendered))
    for old in (entry for entry in present if entry in wanted):
        same = [entry for entry in left if _is_same(old, entry)]
        if not same:
            return False
        left.remove(old if old in same else same[0])
    for old, new in zip(present, wanted, strict=False):
        if old not in wanted and type(old) is dict:
            untouched = [key for key in old if old[key] == value_at(new, (key,))]
            kept = (e for e in left if all(_is_same(old[k], value_at(e, (k,))) for k in untouched))
            if (changed := next(kept, None)) is None:
                return False
            left.remove(changed)
    return not any(entry in present and entry in wanted for entry in left)


def _is_same(old: Any, new: Any, key: str = "") -> bool:
    """Values that repeat what a chart wrote itself leave out the labels that name the release."""
    if type(old) is not dict or type(new) is not dict:
        return bool(old == new)
    if key == "matchLabels" and new:
        return new.items() <= old.items()
    return old.keys() == new.keys() and all(_is_same(old[k], new[k], k) for k in old)
