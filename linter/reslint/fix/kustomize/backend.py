"""The candidates for changing a kustomization, and how each is built and proven."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from functools import cached_property, partial
from itertools import chain, count
from typing import NamedTuple

from reslint.errors import InputError
from reslint.fix.backends import FixRun
from reslint.fix.files.data import UnsafeEditError, with_value
from reslint.fix.files.dump import block
from reslint.fix.files.file import TextFile
from reslint.fix.files.workspace import Workspace
from reslint.fix.kustomize.flux_overlay import as_overlay
from reslint.fix.kustomize.in_place import InPlace, SourceFiles
from reslint.fix.kustomize.other_overlays import OtherOverlay
from reslint.fix.kustomize.readers import Readers, kustomizations_around
from reslint.fix.kustomize.scratch import TrialCopy
from reslint.fix.other_targets import OtherTargets
from reslint.fix.plan.changes import DesiredChange, data_with
from reslint.fix.plan.nondeterminism import Nondeterminism
from reslint.fix.plan.patches import file_stem, patch_entries, without
from reslint.fix.plan.regressions import Regression
from reslint.fix.plan.result import AffectedTarget, Repair
from reslint.fix.plan.trials import Trials
from reslint.fix.state import Consent, ReleaseState
from reslint.fix.together import joint_regressions
from reslint.read.mapping import read_mapping
from reslint.sources.kustomize.kustomization import Kustomization
from reslint.sources.kustomize.target import KustomizeTarget
from reslint.sources.kustomize.trace import KustomizeOrigins
from reslint.sources.load import read_targets
from reslint.sources.source import LoadedTarget
from reslint.wording import listed

#: How kustomize reports the `test` that guards an index in a patch of ours.
_FAILED_TEST = re.compile("testing value|test operation")
_AFTER_PATCHES = ("patchesJson6902", "replacements", "transformers")


class Patched(NamedTuple):
    """A change that is made by a patch or a new resource of the kustomization itself."""

    change: DesiredChange
    #: The kustomization's keys that may undo it, or move what it points at.
    later: Sequence[str]

    def __str__(self) -> str:
        order = f" (which runs before its {listed(self.later)})" if self.later else ""
        return f"a patch in the kustomization{order}"


OverlayCandidate = InPlace | Patched


def fix(target: KustomizeTarget, run: FixRun) -> Repair:
    (source,) = read_targets([target])
    today = run.lint(source)
    repair = Repair(today, today)
    if source.reading.errors:
        return repair
    with closing(TrialCopy(run.workspace)) as scratch:
        if run.workspace.changes:  # Another overlay's fixes to a base count for this one too.
            repair.after = run.lint(scratch.build(target, {}))
        backend = KustomizeBackend(target, run, scratch, repair)
        Trials(backend, run.lint, repair).run()
    repair.also_changed = backend.also_changed
    repair.reload = partial(_rebuilt, target, run.workspace)
    return repair


def _rebuilt(target: KustomizeTarget, workspace: Workspace) -> LoadedTarget:
    with closing(TrialCopy(workspace)) as scratch:
        return scratch.build(target, {})


def _is_only_a_folder(target: KustomizeTarget) -> bool:
    return target.at is None and not target.is_deployed


class KustomizeBackend:
    """Finds, tries and keeps the edits and the patches that fix one kustomization."""

    def __init__(
        self, target: KustomizeTarget, run: FixRun, scratch: TrialCopy, repair: Repair
    ) -> None:
        #: The targets outside this run that the kept changes reach.
        self.also_changed: list[AffectedTarget] = []
        self._target = target
        self._lint, self._workspace, self._scratch = run.lint, run.workspace, scratch
        self._realpath = realpath = target.root.realpath
        self._file = realpath(Kustomization(target.root, target.folder).file)
        #: By real folder, the names of the kustomizations that are being fixed.
        self._in_run: dict[str, set[str | None]] = {}
        for other in map(as_overlay, run.targets):
            if isinstance(other, KustomizeTarget):
                self._in_run.setdefault(realpath(other.folder), set()).add(other.name)
        self._repair = repair
        self._others = OtherTargets(target, run)

    def candidates(
        self, changes: Sequence[DesiredChange], state: ReleaseState
    ) -> dict[DesiredChange, list[OverlayCandidate]]:
        source_files = self._source_files()
        content = Kustomization(self._target.root, self._target.folder).content
        later = [key for key in _AFTER_PATCHES if content[key]]
        offers: dict[DesiredChange, list[OverlayCandidate]] = {}
        for change in changes:
            offers[change] = [Patched(change, later)]
            with suppress(UnsafeEditError, InputError, OSError):
                offers[change].insert(0, source_files.candidate(change))
        return offers

    def why_no_candidate(self, change: DesiredChange) -> str:
        return "neither an edit nor a patch has that effect"

    def unjudged_reader(self, candidates: Sequence[OverlayCandidate]) -> str | None:
        edited = (own.paths if isinstance(own, InPlace) else [self._file] for own in candidates)
        return next(self._unjudged_readers(set(chain(*edited))), None)

    def _unjudged_readers(self, paths: set[str]) -> Iterator[str]:
        """An overlay of this very kustomization that does not build is no obstacle."""
        for overlay in (overlay for overlay in self._overlays if self._file not in overlay.inputs):
            yield from overlay.unjudged_readers(paths)
        yield from self._others.unjudged_readers(paths)

    def render(self, candidates: Collection[OverlayCandidate]) -> LoadedTarget:
        try:
            return self._scratch.build(self._target, self._contents(candidates))
        except InputError as error:
            if not _FAILED_TEST.search(error.message):
                raise
            reason = "the entry to change is not yet where the output has it"
            raise UnsafeEditError(reason) from None

    @cached_property
    def nondeterminism(self) -> Nondeterminism:
        return self._scratch.nondeterminism(self._target)

    def regressions(
        self, chosen: Mapping[DesiredChange, OverlayCandidate], after: ReleaseState
    ) -> Iterator[Regression]:
        contents = self._contents(chosen.values())
        edited = [change for change in chosen if isinstance(chosen[change], InPlace)]
        found: list[Regression] = []
        for overlay in self._overlays:
            builds_on_this = self._file in overlay.inputs
            found += overlay.regressions(contents, chosen if builds_on_this else edited)
        found += self._others.regressions(contents, self._lint.consent)
        affected = self._affected_by(contents, self._overlays)
        yield from found or joint_regressions(self._repair.after, after, affected, self._lint)

    def _affected_by(
        self, contents: Mapping[str, bytes], overlays: Iterable[OtherOverlay]
    ) -> Iterator[AffectedTarget]:
        for overlay in overlays:
            yield from overlay.affected_by(contents)
        yield from self._others.affected_by(contents)

    def keep(self, chosen: Mapping[DesiredChange, OverlayCandidate]) -> None:
        contents = self._contents(chosen.values())
        outside = (overlay for overlay in self._overlays if not self._is_in_run(overlay.target))
        self.also_changed += self._affected_by(contents, outside)
        self._workspace.update(contents)
        del self._overlays  # They hold builds of the files as they were.

    def _source_files(self) -> SourceFiles:
        target = self._target
        copy = Kustomization(target.root, self._scratch.prepare(target, {}), target.edit)
        return SourceFiles(
            KustomizeOrigins(copy).locate, self._scratch.original_of, self._workspace
        )

    @cached_property
    def _readers(self) -> Readers:
        own = self._realpath(self._target.folder)
        around = kustomizations_around([own], self._lint)
        return {other: around[other] for other in around if not self._is_own(other)}

    def _is_own(self, other: KustomizeTarget) -> bool:
        is_same_folder = self._realpath(other.folder) == self._realpath(self._target.folder)
        is_same_entry = _is_only_a_folder(other) or other.name == self._target.name
        return is_same_folder and is_same_entry and self._lint.is_own(other)

    def _is_in_run(self, other: KustomizeTarget) -> bool:
        names = self._in_run.get(self._realpath(other.folder), ())
        is_named = bool(names) and (_is_only_a_folder(other) or other.name in names)
        return is_named and self._lint.is_own(other)

    @cached_property
    def _overlays(self) -> list[OtherOverlay]:
        overlays = []
        for other, inputs in self._readers.items():
            is_asked_for = self._is_in_run(other) or self._file in inputs
            # What the user vouches for in one overlay says nothing of another.
            lint = self._lint if is_asked_for else self._lint.consenting(Consent())
            overlays.append(OtherOverlay(other, inputs, self._scratch, lint, is_asked_for))
        return overlays

    def _contents(self, candidates: Collection[OverlayCandidate]) -> dict[str, bytes]:
        """Return the files that the candidates change or add, by real path."""
        edits = [edit for edit in candidates if isinstance(edit, InPlace)]
        files = {path: TextFile(self._workspace.read(path)) for e in edits for path in e.paths}
        for document, data in data_with(field for edit in edits for field in edit.fields).items():
            files[document.path].change(document, data)
        for data, beside in (addition for edit in edits for addition in edit.additions):
            files[beside.path].add(data, beside)
        contents = {path: file.content() for path, file in files.items()}
        if changes := [patch.change for patch in candidates if isinstance(patch, Patched)]:
            self._add_patches(changes, contents)
        return contents

    def _add_patches(self, changes: Sequence[DesiredChange], contents: dict[str, bytes]) -> None:
        content = contents.get(self._file) or self._workspace.read(self._file)
        document = read_mapping(content, self._file)
        built = self._target.kustomization.content
        affixes = built["namePrefix"].text, built["nameSuffix"].text
        patches = patch_entries((field for change in changes for field in change.fields), affixes)
        resources = []
        for data, _ in (addition for change in changes for addition in change.additions):
            name = without(affixes, data["metadata"]["name"])
            bare = with_value(data, ("metadata", "name"), name)
            path = self._free_path(file_stem(bare), contents)
            contents[path] = block(bare).encode()
            resources.append(os.path.basename(path))
        added = {"resources": resources, "patches": patches}
        lists = {k: [*(old.value for old in document[k]), *new] for k, new in added.items() if new}
        file = TextFile(content)
        file.change(document, document.data | lists)
        contents[self._file] = file.content()

    def _free_path(self, name: str, contents: Mapping[str, bytes]) -> str:
        stem = os.path.join(os.path.dirname(self._file), name)
        paths = chain([f"{stem}.yaml"], (f"{stem}-{number}.yaml" for number in count(2)))
        return next(p for p in paths if p not in contents and not self._workspace.exists(p))
