"""Does each render once, and works out each fact about it once. All kinds of source share this."""

import hashlib
import json
import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

from reslint.config.settings import Settings
from reslint.errors import InputError, Location
from reslint.read.document import Document, Reading
from reslint.read.stream import read_bytes
from reslint.sources.cache.sealed import SealedFile

CACHE_SECRET_VARIABLE = "RESLINT_CACHE_SECRET"
#: The two forms of an output: as it was printed, and without the data of its Secrets.
_WHOLE, _STORED = b"w", b"s"
#: Its objects, by whether the run reads Secrets.
_OBJECTS = (b"o", b"O")
#: Starts a list of objects. No YAML can.
_LISTED = b"\0"
#: Takes the name of a test that reads nothing but one object, and the test. Gives the objects that
#: are known to pass it, perhaps from an earlier run. Any other is still to be tested.
KnownToPass = Callable[[str, Callable[[Document], bool]], Collection[Document]]


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _key(*parts: object) -> bytes:
    return hashlib.sha256(json.dumps(parts).encode()).digest()


class CachedRender:
    """One run of a program, known by its inputs.

    `inputs` reads afresh, as JSON, all that the output depends on. No absolute path belongs there.
    `read` is its result, if the caller has that. `programs` are those that the run starts.
    """

    def __init__(
        self,
        settings: Settings,
        inputs: Callable[[], object],
        programs: Sequence[str],
        read: object = None,
    ) -> None:
        self._settings, self._inputs, self._programs = settings, inputs, programs
        self._key = None if settings.reuse == "never" else _key(read or inputs())

    def output(self, render: Callable[[], bytes], is_self_contained: Callable[[], bool]) -> bytes:
        """Return what the program prints. That is kept if it read nothing but the inputs.

        Of a render that is stored, even the first run gets only what the cache holds of Secrets,
        unless its settings say that it `reads_secrets`.
        """
        if self._key is None:
            return render()
        memory, file = self._settings.root.renders, self._file("output")
        whole, stored = self._key + _WHOLE, self._key + _STORED
        if file and whole not in memory and stored not in memory and (records := file.records()):
            memory[self._key + records[0][:1]] = memory[stored] = records[0][1:]
        wanted = (whole,) if self._settings.reads_secrets else (stored, whole)
        if not any(slot in memory for slot in wanted):
            output = render()
            if not (is_self_contained() and self._is_current()):
                return output
            if file and stored not in memory:
                from reslint.sources.cache.secrets import without_secret_data

                if (kept := without_secret_data(output)) is not None:
                    file.append((_WHOLE if kept == output else _STORED) + kept)
                    memory.setdefault(stored, kept)
            memory.setdefault(whole, output)
        return next(memory[slot] for slot in wanted if slot in memory)

    def objects(self, render: Callable[[], bytes], is_self_contained: Callable[[], bool]) -> bytes:
        """Return the output for `read`. As JSON it is quicker to read, and far smaller."""
        if self._key is None:
            return render()
        memory, reads_secrets = self._settings.root.renders, self._settings.reads_secrets
        slot, file = self._key + _OBJECTS[reads_secrets], self._file("objects", reads_secrets)
        if slot in memory:
            return memory[slot]
        if records := file and file.records():
            return memory.setdefault(slot, records[0])
        output = self.output(render, is_self_contained)
        if not self.is_kept:
            return output
        reading = read_bytes(output, "")
        if reading.errors or any(own.duplicate_keys for own in reading.documents):
            return output
        listed = [(own.data, own.template) for own in reading.documents]
        objects = _LISTED + json.dumps(listed).encode()
        if file and output == memory.get(self._key + _STORED):
            file.append(objects)
        return memory.setdefault(slot, objects)

    @staticmethod
    def read(output: bytes, path: str) -> Reading:
        """Return the objects of either form, perhaps without their lines."""
        if not output.startswith(_LISTED):
            return read_bytes(output, path)
        listed = json.loads(output.removeprefix(_LISTED))
        return Reading(
            [Document(data, path, lambda _: Location(path), own) for data, own in listed]
        )

    def facts(self, *context: object) -> "RenderFacts":
        """`context` is all that they depend on, beside the inputs."""
        return RenderFacts(self._file("facts", *context), self._is_current)

    def known_to_pass(self, output: bytes, documents: Sequence[Document]) -> KnownToPass:
        """For the objects that were read from `output`, while nothing edits them."""

        @cache
        def facts() -> RenderFacts | None:
            file = self._file("passing", digest_of(output))
            # They rest on the output alone, whatever has become of the inputs.
            return RenderFacts(file, is_current=lambda: True) if file else None

        def passing(name: str, test: Callable[[Document], bool]) -> Collection[Document]:
            if not (known := facts()):
                return ()
            # A Secret's data may be revealed later, and is then not what `output` has.
            tested = ((n, own) for n, own in enumerate(documents) if own.kind != "Secret")
            positions = known.answer(name, lambda: [n for n, own in tested if test(own)])
            return {documents[position] for position in positions}

        return passing

    @property
    def is_kept(self) -> bool:
        """Whether the output has been had, and rests on nothing but the inputs."""
        memory = self._settings.root.renders
        forms = (_WHOLE, _STORED, *_OBJECTS)
        return self._key is not None and any(self._key + form in memory for form in forms)

    def _is_current(self) -> bool:
        """A file that is saved meanwhile would leave its result under the old content's key."""
        return _key(self._inputs()) == self._key

    def _file(self, *name: object) -> SealedFile | None:
        if not self._lasting_key:
            return None
        if self._settings.root.unsaved:
            from reslint.sources.cache.unsaved import UnsavedFile

            return UnsavedFile(_key(self._lasting_key, *name))
        return SealedFile(_key(self._lasting_key, *name))

    @cached_property
    def _lasting_key(self) -> str | None:
        if self._key and self._settings.reuse == "between runs":
            from reslint.sources.cache.versions import own_version, program_version

            with suppress(InputError, OSError):
                versions = [
                    program_version(own, self._settings.root.folder) for own in self._programs
                ]
                secret = os.environ.get(CACHE_SECRET_VARIABLE, "")
                return _key(self._key.hex(), own_version(), versions, secret).hex()
        return None


class RenderFacts:
    """Answers to questions about one render, such as which line a field comes from."""

    def __init__(self, file: SealedFile | None, is_current: Callable[[], bool]) -> None:
        self._file, self._is_current = file, is_current
        self._answers: dict[str, Any] = dict(map(json.loads, file.records() if file else ()))

    def answer(self, question: object, work_out: Callable[[], object]) -> Any:
        """Both are JSON, so a tuple always comes back as a list."""
        if (asked := json.dumps(question)) not in self._answers:
            record = json.dumps([asked, work_out()])
            self._answers[asked] = json.loads(record)[1]
            if self._file and self._may_keep:
                self._file.append(record.encode())
        return self._answers[asked]

    @cached_property
    def _may_keep(self) -> bool:
        return self._is_current()
