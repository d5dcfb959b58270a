"""Marks the fields of an object that SOPS hides, or that rest on an unknown variable."""

from reslint.read.data import with_texts
from reslint.read.document import Document, UnknownField
from reslint.sources.declaration import UNKNOWN, unknown_keys
from reslint.sources.registry import kind_for_group
from reslint.sources.stand_ins import StandIns


def mark_hidden(document: Document) -> None:
    """What a source reads further keeps its UNKNOWN. The rest gets something valid instead."""
    if document["sops"]["mac"]:
        own = {key: value for key, value in document.data.items() if key != "sops"}
        document.data = with_texts(own, lambda text: UNKNOWN if text.startswith("ENC[") else text)
    if not any(unknown_keys(document.data)):
        return
    is_data = document.kind in ("ConfigMap", "Secret")
    is_read_further = is_data or kind_for_group(document.group).reads_unknown
    keys = ("spec", "data", "stringData") if is_read_further else ()
    kept = {key: document.data.pop(key) for key in keys if key in document.data}
    known = StandIns(document.data)
    document.data = known.data | kept
    document.unknown += (*known.unknown, *(UnknownField(k, k, False) for k in unknown_keys(kept)))
