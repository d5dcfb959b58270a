"""The value to give a key, so that its field changes and all else under the key stays."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from reslint.errors import InputError
from reslint.fix.chart.probe import Landing
from reslint.fix.chart.settings import Setting
from reslint.fix.data import ABSENT, value_at
from reslint.fix.text.dump import block, indented
from reslint.fix.wishes import Slot, carried_over
from reslint.model.constraints import HOSTNAME, REQUIRED
from reslint.read.construct import Constructor
from reslint.read.passage import Passage
from reslint.read.yaml_document import parse_yaml

_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


def setting_for(landing: Landing, slot: Slot, written: Any, clean: Callable[[Any], Any]) -> Setting:
    """`written` is the key's value now. `clean` makes rendered data fit to be values."""
    key, wanted = landing.key, None if slot.wanted is ABSENT else slot.wanted
    if type(written) is str and (key.is_text or key.rest):
        if not key.rest and (longer := _with_items(written, slot)):
            return Setting(key._replace(is_text=False), longer)
        written = _parsed(written)
    if not written and landing.replaces:
        rendered = value_at(slot.document.data, slot.path[: len(slot.path) - len(key.rest)])
        base = _without_preference(rendered) if slot.path[-1] == REQUIRED else rendered
        return Setting(key, clean(wanted), clean(base) if key.rest else None)
    value = carried_over(value_at(written, key.rest), slot.present, wanted)
    return Setting(key, value, written if key.is_text and key.rest else None)


def _with_items(text: str, slot: Slot) -> str | None:
    """A list in a string, templates and all, with more items below it."""
    present = slot.present or []
    if type(slot.wanted) is not list or slot.wanted[: len(present)] != present:
        return None
    first = next((line for line in text.split("\n") if line.lstrip().startswith("- ")), None)
    if first is None:
        return None
    added = indented(block(slot.wanted[len(present) :]).split("\n"), first.index("-"))
    return "\n".join([text.rstrip("\n"), *added])


def _parsed(text: str) -> Any:
    """None if it only becomes YAML once Helm has filled it in."""
    with suppress(InputError):
        return parse_yaml(Passage(text.encode(), ""), Constructor()).value
    return None


def _without_preference(affinity: Any) -> Any:
    """The preference for separate nodes, which the requirement makes idle."""
    if type(affinity) is not dict:
        return affinity
    if "podAntiAffinity" in affinity:
        return affinity | {"podAntiAffinity": _without_preference(affinity["podAntiAffinity"])}
    terms = affinity.get(_PREFERRED) or ()
    kept = [t for t in terms if value_at(t, ("podAffinityTerm", "topologyKey")) != HOSTNAME]
    others = {key: value for key, value in affinity.items() if key != _PREFERRED}
    return others | ({_PREFERRED: kept} if kept else {})
