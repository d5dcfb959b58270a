"""Keys that choose among blocks which the chart writes itself, and so can carry no mark."""

from __future__ import annotations

import re
from collections.abc import Iterator

from reslint.fix.chart.key_finder import KeyFinder, ValuesKey
from reslint.fix.chart.keys import KeySpace, word_of
from reslint.fix.chart.settings import KeySetting, ValuesCandidate
from reslint.fix.plan.changes import FieldChange
from reslint.model.kube.constraints import REQUIRED
from reslint.read.document import FieldPath

_WORDS = {
    REQUIRED: "antiaffinit",
    "topologySpreadConstraints": "spread|multiaz|multizone|zoneaware",
    "tolerations": "tolerat|multiaz|multizone",
}
#: Each weak choice, and what the same chart would call the strong one.
_STRONGER = {
    "soft": "hard",
    "Soft": "Hard",
    "preferred": "required",
    "Preferred": "Required",
    "preferredDuringSchedulingIgnoredDuringExecution": REQUIRED,
    "ScheduleAnyway": "DoNotSchedule",
}
_CHOOSER = re.compile("(type|mode|preset|policy|antiaffinity|spread)$")


def presets(field: FieldChange, space: KeySpace, finder: KeyFinder) -> Iterator[ValuesCandidate]:
    word = _WORDS.get(str(field.path[-1]))
    for path in finder.named(word) if word else ():
        value = space.value(path)
        if type(value) is dict:
            yield from _of_a_section(path, field, space)
        elif value is False:
            yield ValuesCandidate((KeySetting(ValuesKey(path), True),), path)
        elif type(value) is str:
            yield from (
                ValuesCandidate((KeySetting(ValuesKey(path), word),), path)
                for word in _choices(path, value)
            )


def _of_a_section(
    path: FieldPath, field: FieldChange, space: KeySpace
) -> Iterator[ValuesCandidate]:
    """`spread: {enabled: false, whenUnsatisfiable: ScheduleAnyway}`"""
    settings = [KeySetting(ValuesKey(switch), True) for switch in space.switches_in(path)]
    changed = [item for item in field.wanted if item not in (field.present or ())]
    item = changed[-1] if changed and type(changed[-1]) is dict else {}
    for name, value in space.value(path).items():
        key = (*path, name)
        if name in item and name != "labelSelector" and value != item[name]:
            settings.append(KeySetting(ValuesKey(key), item[name]))
        elif type(value) is str and name not in item:
            settings += [KeySetting(ValuesKey(key), word) for word in _choices(key, value)[:1]]
        elif value is False and name in ("hard", "required"):
            settings.append(KeySetting(ValuesKey(key), True))
    if settings:
        yield ValuesCandidate(tuple(settings), path)


def _choices(path: FieldPath, value: str) -> list[str]:
    if value in _STRONGER:
        return [_STRONGER[value]]
    is_unset = value in ("", "none", "off", "disabled") and _CHOOSER.search(word_of(path))
    return ["hard", "required"] if is_unset else []
