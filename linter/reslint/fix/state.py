"""A release as it is at one moment of fixing, and what the linter says of it."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct, field

from reslint.engine.fingerprint import ObjectId
from reslint.engine.identity import object_id
from reslint.engine.releases import LoadedRelease, ReleaseSet
from reslint.engine.result import Report, ReportedFinding
from reslint.engine.rule_settings import Selection
from reslint.engine.run import run_rules
from reslint.fix.other_configs import OtherConfigs
from reslint.fix.pending import PartOfRelease, files_around
from reslint.model.release import Release
from reslint.model.workloads.workload import Workload
from reslint.project.assemble import assemble
from reslint.project.neighbours import Neighbours
from reslint.project.project import Project
from reslint.read.document import Document
from reslint.read.paths import repository_root
from reslint.record import replace
from reslint.simulate.simulator import Simulator
from reslint.sources.config import Config
from reslint.sources.discover.scan import FolderScans
from reslint.sources.discover.targets import targets_for
from reslint.sources.source import LoadedTarget, Target

FindingTest = Callable[[ReportedFinding], bool]


class FixSubject(NamedTuple):
    """The object whose fixes stand or fall together."""

    object: ObjectId
    path: str


def subject_of(finding: ReportedFinding) -> FixSubject:
    workload = finding.workload
    return FixSubject(finding.object, workload.document.path if workload else finding.location.path)


class ReleaseState(Struct, eq=False, dict=True):
    """A release with some or none of its fixes made, and the findings that it then has."""

    source: LoadedTarget
    #: One for each environment.
    releases: Sequence[LoadedRelease]
    #: Of every rule that is on: one that was not selected may still object to a fix.
    report: Report
    selection: Selection
    #: The files of the release that were not named for fixing.
    around: frozenset[str]
    #: With the cluster's other targets.
    release_set: ReleaseSet = field(default_factory=ReleaseSet)
    is_wanted: FindingTest | None = None

    @cached_property
    def named(self) -> frozenset[str] | None:
        """The files that are being fixed, where the release has others too."""
        target = self.source.target
        return frozenset(target.files) if isinstance(target, PartOfRelease) else None

    @property
    def release(self) -> Release:
        """The first environment. All have the same target, settings and default namespace."""
        return self.releases[0].release

    def subject(self, document: Document) -> FixSubject:
        return FixSubject(object_id(document, self.release), document.path)

    def concerns_named_files(self, finding: ReportedFinding) -> bool:
        paths = (subject_of(finding).path, finding.location.path)
        return self.named is None or not self.named.isdisjoint(paths)

    @property
    def documents(self) -> Sequence[Document]:
        return self.source.reading.documents

    def neighbours(self) -> dict[Hashable, tuple[Workload, Simulator]]:
        """The workloads of the cluster's other targets, by a key that holds while one is fixed."""
        found: dict[Hashable, tuple[Workload, Simulator]] = {}
        for _, release, _, simulator in self.releases:
            beside = release.variant, release.combination
            for workload in release.whole.scalable:
                if release.inventory.is_given(workload.document):
                    found[beside, workload.document, workload.component] = workload, simulator
        return found

    @cached_property
    def findings(self) -> dict[str, ReportedFinding]:
        """By fingerprint."""
        return {finding.fingerprint: finding for finding in self.report.findings}

    @property
    def to_fix(self) -> list[ReportedFinding]:
        """The findings that have a fix, and that the run is for."""
        selected = (f for f in self.report.findings if f.fix and self.selection.includes(f.rule))
        return list(filter(self.concerns_named_files, filter(self.is_wanted, selected)))


class Consent(NamedTuple):
    """The premises that the user vouches for."""

    to_all: bool = False
    keys: frozenset[Hashable] = frozenset()
    #: With their figures, for whichever workload rests on them.
    premises: frozenset[str] = frozenset()


class Linter(Struct, frozen=True, eq=False):
    """Checks one release of a project in memory, and carries what the user vouches for."""

    project: Project
    scans: FolderScans
    consent: Consent
    neighbours: Neighbours | None = None
    other_configs: OtherConfigs | None = None
    #: Which findings are to be fixed; None for all.
    is_wanted: FindingTest | None = None
    #: By folder, the targets that a search has found.
    _found: dict[str, list[Target]] = field(default_factory=dict)

    @property
    def config(self) -> Config:
        return self.project.config

    @property
    def listed_targets(self) -> Sequence[Target]:
        """Every config's targets on every cluster, with the releases that `path` targets hold."""
        targets = self.config.targets
        own = self.neighbours.targets if targets and self.neighbours else targets
        return [*own, *(self.other_configs.targets if self.other_configs else ())]

    @property
    def top(self) -> str | None:
        """The config's folder, else the repository: where to look for other readers of a file."""
        config = self.config
        top = config.folder if config.path else repository_root(config.root.folder)
        return top and config.root.relpath(top)

    def targets_below(self, top: str | None) -> Sequence[Target]:
        """Return all that `check` would find in a folder, whatever this run is for."""
        if top and top not in self._found:
            flags = self.config.flags.without_chart_options()
            self._found[top] = targets_for([top], replace(self.config, flags=flags), self.scans)
        return self._found[top] if top else ()

    def deployed_folders(self, top: str | None) -> list[Target]:
        """Return the declared releases below `top` that are fixed as a folder of theirs is."""
        return [own for t in self.targets_below(top) if (own := t.as_listed()) is not t]

    def consenting(self, consent: Consent) -> "Linter":
        return replace(self, consent=consent)

    def for_target(self, target: Target) -> "Linter":
        """Return the linter of the config that has this target."""
        if not (run := self.other_configs and self.other_configs.run_of(target)):
            return self
        project, neighbours = run
        return Linter(project, self.scans, self.consent, neighbours)

    def is_own(self, target: Target) -> bool:
        """False for a target of another config."""
        return self.for_target(target) is self

    def name_of(self, target: Target) -> str:
        name = target.name or "the manifests"
        return name if self.is_own(target) else f"{name} of {self.for_target(target).config.path}"

    def __call__(self, source: LoadedTarget) -> ReleaseState:
        if not self.is_own(source.target):
            return self.for_target(source.target)(source)
        others = self.neighbours.around([source]) if self.neighbours else None
        release_set = assemble([source], around=others)
        selection = self.project.selection
        every_rule = Selection(switched_on=selection.select)
        report = run_rules(release_set, self.config, every_rule, locate=False)
        around = frozenset(files_around(source.target))
        return ReleaseState(
            source, release_set.releases, report, selection, around, release_set, self.is_wanted
        )
