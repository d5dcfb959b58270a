"""A GitLab thread on each finding's line, open for as long as the finding is."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import NamedTuple

from reslint.forge.client import Json, Refused, dig
from reslint.forge.gitlab import MergeRequest
from reslint.forge.lines import Line, shown_lines, source_lines
from reslint.forge.notes import id_of, make_marker, marker_of
from reslint.report.digest import Digest, StoredFinding
from reslint.report.markdown import thread_text
from reslint.wording import count

#: More would bury the review, and GitLab.com takes 60 notes a minute.
_MOST_OPEN = 20
#: Many releases of GitLab answer 500 to a larger page of diffs.
_DIFFS_PER_PAGE = 30
#: A push resolves an outdated thread and remarks on it in one transaction.
_SAME_PUSH_SECONDS = 5


class _Thread(NamedTuple):
    #: From the API's address.
    path: str
    marker: str
    #: The note that began it.
    note: Json
    replies: list[object]

    @property
    def was_resolved_by_push(self) -> bool:
        """The API names whoever pushed as the one who resolved it, so only the times tell."""
        for reply in self.replies:
            if dig(reply, "system") and str(dig(reply, "body")).startswith("changed this "):
                remarked = _seconds(dig(reply, "created_at"))
                resolved = _seconds(self.note.get("resolved_at"))
                if not (remarked and resolved) or abs(remarked - resolved) < _SAME_PUSH_SECONDS:
                    return True
        return False


def _seconds(written: object) -> float | None:
    try:
        return datetime.fromisoformat(str(written).replace("Z", "+00:00")).timestamp()
    except ValueError:
        return None


def update_threads(request: MergeRequest, found: Digest, key: str | None) -> str:
    """Returns what was done, in words."""
    version = request.latest_version()
    if version is None or request.client.to.commit not in (None, version.get("head_commit_sha")):
        return "Left the threads alone: the merge request's diff is of another commit."
    wanted = {make_marker("thread", key, f.fingerprint): f for f in found.findings}
    threads = list(_our_threads(request, key))
    done = Counter(_settle(request, thread, thread.marker in wanted, found) for thread in threads)
    for thread in threads:
        body = _body(thread.marker, wanted[thread.marker]) if thread.marker in wanted else None
        if body and body.split() != thread.note["body"].split():
            request.client.call("PUT", request.path_of(thread.note), {"body": body})
            done["updated"] += 1
    begun = {thread.marker for thread in threads}
    room = _MOST_OPEN - sum(not thread.note.get("resolved") for thread in threads)
    room += done["resolved"] - done["reopened"]
    missing = {marker: finding for marker, finding in wanted.items() if marker not in begun}
    done["opened"] = _open(request, missing, version, room) if missing and room > 0 else 0
    deeds = [f"{verb} {count(n, 'thread')}" for verb, n in sorted(done.items()) if verb and n]
    return f"{', '.join(deeds).capitalize()}." if deeds else "No thread to open or resolve."


def _body(marker: str, finding: StoredFinding) -> str:
    return f"{marker}\n{thread_text(finding)}"


def _our_threads(request: MergeRequest, key: str | None) -> Iterator[_Thread]:
    path, prefix = f"{request.path}/discussions", make_marker("thread", key).removesuffix("-->")
    for discussion in request.client.pages(path, "per_page=100"):
        match discussion.get("notes"):
            case [dict() as first, *replies] if marker_of(first).startswith(prefix):
                if request.is_ours(first):
                    yield _Thread(f"{path}/{id_of(discussion)}", marker_of(first), first, replies)


def _settle(request: MergeRequest, thread: _Thread, is_found: bool, found: Digest) -> str:
    """Resolve or reopen a thread, and say which."""
    is_resolved = bool(thread.note.get("resolved"))
    if is_found:
        # One that a reviewer resolved is their decision.
        must_change = is_resolved and (
            thread.was_resolved_by_push or request.is_us(thread.note.get("resolved_by"))
        )
    else:
        # What was not checked may hide the finding.
        must_change = not is_resolved and not found.unchecked
    if not must_change:
        return ""
    request.client.call("PUT", thread.path, {"resolved": not is_found})
    return "reopened" if is_found else "resolved"


def _open(
    request: MergeRequest, findings: Mapping[str, StoredFinding], version: Json, room: int
) -> int:
    lines = {finding.location[:2] for finding in findings.values() if finding.location}
    in_source = _in_source_branch(request, lines)
    shown = _positions(request, version, {path for path, _ in in_source.values()})
    positions = {line: shown.get(there) for line, there in in_source.items()}
    placed = [
        (marker, finding, position)
        for marker, finding in findings.items()
        if finding.location and (position := positions.get(finding.location[:2]))
    ]
    opened = 0
    for marker, finding, position in placed[:room]:
        content = {"body": _body(marker, finding), "position": position}
        try:
            request.client.call("POST", f"{request.path}/discussions", content)
            opened += 1
        except Refused as refusal:
            if refusal.status != 400:
                raise
            request.client.tell(f"No thread at {finding.location}: {refusal.message}")
    return opened


def _in_source_branch(request: MergeRequest, lines: set[Line]) -> dict[Line, Line]:
    merged, source = request.client.to.merged_result, request.client.to.commit
    if not (merged and source):
        return {line: line for line in lines}
    if (found := source_lines(lines, merged, source)) is None:
        request.client.tell(f"No new threads, as this clone lacks {source}; fetch that first.")
    return found or {}


def _positions(request: MergeRequest, version: Json, paths: set[str]) -> dict[Line, Json]:
    """By path and line, how GitLab names each line of those files that the diff shows."""
    commits = {f"{end}_sha": version.get(f"{end}_commit_sha") for end in ("base", "start", "head")}
    positions = {}
    for file in request.client.pages(f"{request.path}/diffs", f"per_page={_DIFFS_PER_PAGE}"):
        path = str(file.get("new_path"))
        if path not in paths:
            continue
        whole = {"position_type": "text", "old_path": file.get("old_path"), "new_path": path}
        for new, old in shown_lines(str(file.get("diff"))).items():
            lines = {"new_line": new} if old is None else {"new_line": new, "old_line": old}
            positions[path, new] = whole | commits | lines
    return positions
