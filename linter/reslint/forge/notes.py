"""One note, created once and then edited in place."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from reslint.forge.client import Client, Json
from reslint.forge.markers import marker_of, note_marker


class Notes(ABC):
    """The notes of one merge or pull request."""

    def __init__(self, client: Client) -> None:
        self.client = client

    def publish(self, text: str, key: str | None) -> str:
        """Returns what was done, in words."""
        marker = note_marker(key)
        body = f"{marker}\n{text}".strip()
        for note in self.listed():
            if marker_of(note.get("body")) == marker and self.is_ours(note):
                if note["body"].strip() == body:
                    return "The note is up to date."
                self.edit(id_of(note), body)
                return "Updated the note."
        self.create(body)
        return "Posted the note."

    @abstractmethod
    def listed(self) -> Iterator[Json]:
        """The oldest first."""

    @abstractmethod
    def is_ours(self, note: Json) -> bool: ...

    @abstractmethod
    def create(self, body: str) -> None: ...

    @abstractmethod
    def edit(self, note_id: str, body: str) -> None: ...


def id_of(item: Json) -> str:
    """As a step of a path."""
    return quote(str(item.get("id")), safe="")


def dig(data: Any, *keys: str) -> Any:
    """None where the way ends early, as it does for the note of a deleted user."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data
