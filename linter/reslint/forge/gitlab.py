"""The notes of a GitLab merge request."""

from functools import cached_property
from urllib.parse import quote, unquote

from reslint.forge.client import Client, Json, dig
from reslint.forge.notes import Notes


class MergeRequest(Notes):
    """The notes of one GitLab merge request."""

    query = "sort=asc&per_page=100"
    edit_method = "PUT"

    def __init__(self, client: Client) -> None:
        project = quote(unquote(client.to.project), safe="", errors="replace")
        self.path = f"projects/{project}/merge_requests/{client.to.number}"
        super().__init__(client, f"{self.path}/notes", f"{self.path}/notes")

    def latest_version(self) -> Json | None:
        """Return the latest version of its diff."""
        return next(self.client.pages(f"{self.path}/versions", "per_page=1"), None)

    def head_commit(self) -> object:
        return dig(self.latest_version(), "head_commit_sha")

    def is_ours(self, note: Json) -> bool:
        return self.is_us(note.get("author"))

    def is_us(self, user: object) -> bool:
        return bool(dig(user, "id") == self._user_id)

    @cached_property
    def _user_id(self) -> int:
        user_id = self.client.call("GET", "user").get("id")
        if not isinstance(user_id, int):
            raise self.client.unexpected("user")
        return user_id
