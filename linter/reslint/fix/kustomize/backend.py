"""The ways to change a kustomization, and how each is built and proven."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, count
from typing import Any, NamedTuple

from reslint.errors import InputError
from reslint.fix.files.data import UnsafeEditError, with_value
from reslint.fix.files.dump import block
from reslint.fix.files.file import TextFile
from reslint.fix.files.workspace import Workspace
from reslint.fix.kustomize.in_place import InPlace, SourceFiles
from reslint.fix.kustomize.neighbours import kustomizations_around
from reslint.fix.kustomize.other_overlays import OtherOverlay
from reslint.fix.kustomize.scratch import Scratch
from reslint.fix.other_targets import OtherTargets
from reslint.fix.plan.changes import DesiredChange
from reslint.fix.plan.nondeterminism import Nondeterminism
from reslint.fix.plan.patches import file_stem, patch_entries, without
from reslint.fix.plan.regressions import Regression
from reslint.fix.plan.result import AffectedTarget, Repair
from reslint.fix.plan.side_effects import SideEffect
from reslint.fix.plan.trials import Trials
from reslint.fix.state import Linter, ReleaseState
from reslint.read.document import Document
from reslint.read.mapping import read_mapping
from reslint.sources.kustomize.kustomization import Kustomization
from reslint.sources.kustomize.target import KustomizeTarget
from reslint.sources.source import LoadedTarget, Target
from reslint.wording import listed

#: How kustomize reports the `test` that guards an index in a patch of ours.
_FAILED_TEST = re.compile("testing value|test operation")
_AFTER_PATCHES = ("patchesJson6902", "replacements", "transformers")


class Patched(NamedTuple):
    change: DesiredChange
    #: The kustomization's keys that may undo it, or move what it points at.
    later: Sequence[str]

    def __str__(self) -> str:
        order = f" (which runs before its {listed(self.later)})" if self.later else ""
        return f"a patch in the kustomization{order}"


_Candidate = InPlace | Patched


def fix_kustomization(
    source: LoadedTarget, lint: Linter, workspace: Workspace, targets: Sequence[Target]
) -> Repair:
    """`targets` are all that this run fixes."""
    in_run = {os.path.realpath(t.folder) for t in targets if isinstance(t, KustomizeTarget)}
    with tempfile.TemporaryDirectory(prefix="reslint-") as folder:
        scratch = Scratch(folder, workspace)
        state = today = lint(source)
        if workspace.changes:  # Another overlay's fixes to a base count for this one too.
            state = lint(scratch.build(source.target, {}))
        backend = _KustomizeBackend(source.target, lint, scratch, workspace, in_run)
        repair = Trials(backend, lint, today, state).run()
    repair.also_changed = backend.also_changed
    return repair


def rebuilt(target: Target, workspace: Workspace) -> LoadedTarget:
    with tempfile.TemporaryDirectory(prefix="reslint-") as folder:
        return Scratch(folder, workspace).build(target, {})


class _KustomizeBackend:
    def __init__(
        self, target: Target, lint: Linter, scratch: Scratch, workspace: Workspace, in_run: set[str]
    ) -> None:
        #: The overlays outside this run that the kept changes reach.
        self.also_changed: list[AffectedTarget] = []
        self._in_run = in_run
        self._target = target
        self._folder = target.folder or "."
        self._file = os.path.realpath(Kustomization(self._folder).file)
        self._lint = lint
        self._workspace = workspace
        self._scratch = scratch
        self._others = OtherTargets(target, lint, workspace)
        self._overlays: dict[Target, OtherOverlay] = {}

    def candidates(
        self, changes: Sequence[DesiredChange], state: ReleaseState
    ) -> dict[DesiredChange, list[_Candidate]]:
        source_files = SourceFiles(self._folder, self._scratch, self._workspace)
        root = Kustomization(self._folder).root
        later = [key for key in _AFTER_PATCHES if root[key]]
        offers: dict[DesiredChange, list[_Candidate]] = {
            change: [Patched(change, later)] for change in changes
        }
        for change in changes:
            with suppress(UnsafeEditError, InputError, OSError):
                offers[change].insert(0, source_files.candidate(change))
        return offers

    def why_no_candidate(self, change: DesiredChange) -> str:
        return "neither an edit nor a patch has that effect"

    def render(self, candidates: Sequence[_Candidate]) -> LoadedTarget:
        try:
            return self._scratch.build(self._target, self._contents(candidates))
        except InputError as error:
            if not _FAILED_TEST.search(error.message):
                raise
            raise UnsafeEditError(
                "the entry to change is not yet where the output has it"
            ) from None

    def is_nondeterministic(self, effect: SideEffect) -> bool:
        return self._nondeterminism.explains(effect)

    def regressions(
        self, candidates: Mapping[DesiredChange, _Candidate], after: ReleaseState
    ) -> Iterator[Regression]:
        contents = self._contents(list(candidates.values()))
        edited = [
            change for change, candidate in candidates.items() if isinstance(candidate, InPlace)
        ]
        for other, overlay in self._readers(contents):
            builds_on_this = self._file in self._inputs[other]
            if overlay.before:
                yield from overlay.regressions(contents, candidates if builds_on_this else edited)
            elif not builds_on_this:
                yield Regression(f"in {other.name} the effect cannot be checked")
        yield from self._others.regressions(contents, self._lint.consent)

    def keep(self, candidates: Mapping[DesiredChange, _Candidate]) -> None:
        contents = self._contents(list(candidates.values()))
        for other, overlay in self._readers(contents):
            if not self._is_in_run(other) and overlay.changes(contents):
                self.also_changed.append(overlay.reached(contents))
        self.also_changed += self._others.changed_by(contents)
        for path, content in contents.items():
            self._workspace.put(path, content)
        self._overlays.clear()

    @cached_property
    def _nondeterminism(self) -> Nondeterminism:
        return self._scratch.nondeterminism(self._target)

    @cached_property
    def _inputs(self) -> dict[Target, set[str]]:
        around = kustomizations_around(self._folder, self._lint.config, self._lint.scans)
        return dict(pair for at, pair in around.items() if at != os.path.realpath(self._folder))

    def _readers(self, contents: Mapping[str, bytes]) -> Iterator[tuple[Target, OtherOverlay]]:
        """The other kustomizations that read one of these files."""
        for other, inputs in self._inputs.items():
            if inputs.isdisjoint(contents):
                continue
            if other not in self._overlays:
                is_asked_for = self._is_in_run(other) or self._file in inputs
                self._overlays[other] = OtherOverlay(other, self._scratch, self._lint, is_asked_for)
            yield other, self._overlays[other]

    def _is_in_run(self, other: Target) -> bool:
        return os.path.realpath(other.folder or ".") in self._in_run

    def _contents(self, candidates: Sequence[_Candidate]) -> dict[str, bytes]:
        contents = self._edited(
            [candidate for candidate in candidates if isinstance(candidate, InPlace)]
        )
        if changes := [
            candidate.change for candidate in candidates if isinstance(candidate, Patched)
        ]:
            self._add_patches(changes, contents)
        return contents

    def _edited(self, candidates: Sequence[InPlace]) -> dict[str, bytes]:
        files = {
            path: TextFile(self._workspace.read(path))
            for candidate in candidates
            for path in candidate.paths
        }
        wanted: dict[Document, Any] = {}
        for document, path, value in (
            field for candidate in candidates for field in candidate.fields
        ):
            wanted[document] = with_value(wanted.get(document, document.data), path, value)
        for document, data in wanted.items():
            files[document.path].change(document, data)
        for data, beside in (
            addition for candidate in candidates for addition in candidate.additions
        ):
            files[beside.path].add(data, beside)
        return {path: file.content() for path, file in files.items()}

    def _add_patches(self, changes: Sequence[DesiredChange], contents: dict[str, bytes]) -> None:
        content = contents.get(self._file) or self._workspace.read(self._file)
        document = read_mapping(content, self._file)
        affixes = document["namePrefix"].text, document["nameSuffix"].text
        patches = patch_entries((field for change in changes for field in change.fields), affixes)
        resources = []
        for data, _ in (addition for change in changes for addition in change.additions):
            bare = with_value(
                data, ("metadata", "name"), without(affixes, data["metadata"]["name"])
            )
            path = self._free_path(file_stem(bare), contents)
            contents[path] = block(bare).encode()
            resources.append(os.path.basename(path))
        added = {"resources": resources, "patches": patches}
        lists = {
            k: [*(item.value for item in document[k]), *new] for k, new in added.items() if new
        }
        file = TextFile(content)
        file.change(document, document.data | lists)
        contents[self._file] = file.content()

    def _free_path(self, name: str, contents: Mapping[str, bytes]) -> str:
        stem = os.path.join(os.path.dirname(self._file), name)
        paths = chain([f"{stem}.yaml"], (f"{stem}-{number}.yaml" for number in count(2)))
        return next(p for p in paths if p not in contents and not self._workspace.exists(p))
