"""The cache while an editor has unsaved files: the disk is read, and what is new stays in memory.

Each keystroke gives another render. On the disk, those would push out the renders of saved files.
"""

import threading

from reslint.sources.cache.sealed import SealedFile

MAX_BYTES, MAX_ENTRIES = 30_000_000, 2_000
#: By the path that they would have, the records of the entries. The one used last comes last.
_entries: dict[str, list[bytes]] = {}
_lock = threading.Lock()


class UnsavedFile(SealedFile):
    """An entry whose new records last as long as the process, at most."""

    def records(self) -> list[bytes]:
        with _lock:
            if added := _entries.pop(self._path, []):
                _entries[self._path] = added
        return [*super().records(), *added]

    def append(self, record: bytes) -> None:
        with _lock:
            is_new = self._path not in _entries
            _entries.setdefault(self._path, []).append(record)
            size = sum(len(own) for added in _entries.values() for own in added) if is_new else 0
            while size > MAX_BYTES or len(_entries) > MAX_ENTRIES:
                size -= sum(map(len, _entries.pop(next(iter(_entries)))))
