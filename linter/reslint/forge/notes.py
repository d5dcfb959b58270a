"""One note, created once and then edited in place."""

import re
from abc import ABC, abstractmethod
from hashlib import sha256
from urllib.parse import quote

from reslint.forge.client import Client, Json, Waited
from reslint.forge.destination import Pipeline


class Outdated(Exception):
    """This job's report is not the latest. The text says why."""


class Notes(ABC):
    """The notes of one merge or pull request."""

    #: The query that lists them, the oldest first.
    query: str
    edit_method: str

    def __init__(self, client: Client, notes_path: str, edit_path: str) -> None:
        """They are listed and created at `notes_path`, and edited below `edit_path`."""
        self.client = client
        self._notes_path = notes_path
        self._edit_path = edit_path

    def publish(self, text: str, key: str | None) -> str:
        """Returns what was done, in words. Raises Outdated."""
        attempt = 0
        while True:  # The client gives up after a few attempts.
            try:
                return self._publish(text, make_marker("note", key), attempt)
            except Waited:  # Neither API has a conditional write, so look again.
                attempt += 1

    def _publish(self, text: str, marker: str, attempt: int) -> str:
        to = self.client.to
        if to.is_the_jobs and to.commit and self.head_commit() not in (None, to.commit):
            raise Outdated("the request has moved on to another commit")
        listed = self.client.pages(self._notes_path, self.query)
        # Two jobs that post at the same moment leave two.
        notes = [note for note in listed if marker_of(note) == marker and self.is_ours(note)]
        if to.pipeline and any(_is_from_after(note, to.pipeline) for note in notes):
            raise Outdated("a later pipeline wrote it")
        if to.pipeline:
            text = f"{_signature_start(to.pipeline)}{to.pipeline.number} -->\n{text}"
        content = {"body": f"{marker}\n{text}".strip()}
        if not notes:
            self.client.write_once("POST", self._notes_path, content, attempt)
            return "Posted the note."
        stale = [note for note in notes if note["body"].strip() != content["body"]]
        for note in stale:
            self.client.write_once(self.edit_method, self.path_of(note), content, attempt)
        return "Updated the note." if stale else "The note is up to date."

    def path_of(self, note: Json) -> str:
        return f"{self._edit_path}/{id_of(note)}"

    @abstractmethod
    def head_commit(self) -> object: ...

    @abstractmethod
    def is_ours(self, note: Json) -> bool: ...


def _signature_start(pipeline: Pipeline) -> str:
    """A note's second line is hidden too. It names the pipeline that wrote it."""
    return make_marker("pipeline", pipeline.series).removesuffix("-->")


def _is_from_after(note: Json, pipeline: Pipeline) -> bool:
    """One commit has several pipelines, as when the target branch has moved or been changed."""
    signed = re.match(rf".*\n{_signature_start(pipeline)}([0-9]{{1,18}}) ", note["body"])
    return bool(signed and int(signed[1]) > pipeline.number)


def make_marker(sort: str, *names: str | None) -> str:
    """Return the hidden first line by which a later run knows a note.

    Anyone can copy it: check the author. The names are hashed, so that none can close the comment.
    """
    hashes = (sha256((name or "").encode(errors="surrogatepass")) for name in names)
    return f"<!-- reslint {sort} {' '.join(hashed.hexdigest()[:16] for hashed in hashes)} -->"


def marker_of(note: Json) -> str:
    """A note that was edited in a browser has CRLF line ends."""
    body = note.get("body")
    return body.partition("\n")[0].strip() if isinstance(body, str) else ""


def id_of(item: Json) -> str:
    """As a step of a path."""
    return quote(str(item.get("id")), safe="")
