"""The notes of a GitLab merge request."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from urllib.parse import quote, unquote

from reslint.forge.client import Client, Json
from reslint.forge.notes import Notes, dig


class MergeRequest(Notes):
    def __init__(self, client: Client) -> None:
        super().__init__(client)
        project = quote(unquote(client.to.project), safe="", errors="replace")
        self.path = f"projects/{project}/merge_requests/{client.to.number}"

    def listed(self) -> Iterator[Json]:
        return self.client.pages(f"{self.path}/notes", "sort=asc&per_page=100")

    def is_ours(self, note: Json) -> bool:
        return self.is_us(note.get("author"))

    def is_us(self, user: object) -> bool:
        return bool(dig(user, "id") == self._user_id)

    def create(self, body: str) -> None:
        self.client.call("POST", f"{self.path}/notes", {"body": body})

    def edit(self, note_id: str, body: str) -> None:
        self.client.call("PUT", f"{self.path}/notes/{note_id}", {"body": body})

    @cached_property
    def _user_id(self) -> int:
        user_id = self.client.call("GET", "user").get("id")
        if not isinstance(user_id, int):
            raise self.client.unexpected("user")
        return user_id
