"""The protocol that each kind of source implements, in a folder of its own.

A `SourceKind` makes a `Target` from an entry of the config, or through its `Discovery` of a folder.
The target lists its inputs, and loads as a `LoadedTarget`, which leads each field back to the line
to edit. A kind may also tell which further releases some objects or files declare, and give each
`Declaration` a target of its own.
"""

import os
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, TypeVar

from msgspec import Struct, field

from reslint.config.settings import Flags, Settings
from reslint.errors import InputError, Location, Unjudged
from reslint.read.document import CLUSTER_WIDE_KINDS, Document, Field, FieldPath, Reading
from reslint.read.root import RootFolder
from reslint.read.stream import read_bytes
from reslint.record import Record

if TYPE_CHECKING:
    from reslint.read.folders import FolderContents
    from reslint.sources.cache.render import CachedRender, KnownToPass
    from reslint.sources.declaration import Declaration, Reason
    from reslint.sources.programs.checkout import Checkout
    from reslint.sources.references import References

Trace = Callable[[Field], Location]
Matcher = Callable[["Declaration"], "Target | Reason"]
PathTest = Callable[[str], bool]
#: Told how many steps have ended, how many there are, and what is under way: `Rendering shop`.
Progress = Callable[[int, int, str], None]
_Step = TypeVar("_Step")


class SourceKind:
    """A way to write down what is deployed. A kind overrides the members that it has a use for."""

    def default_name(self, entry: Field, key: str) -> str:
        """Return the name of a target that has no `name`. `key` selected the kind."""
        return entry[key].text

    def target(self, entry: Field, name: str, settings: Settings, flags: Flags) -> "Target":
        """Return the target for an entry of the config, which fits config.schema.json."""
        raise NotImplementedError

    def discover(self, scan: "SearchedFolder", folders: Sequence[str]) -> "Discovery":
        """Sort out the folders of this kind that a search has found, or else its `files`."""
        raise NotImplementedError

    def declared_by(self, deployer: Document, references: "References") -> "Iterable[Declaration]":
        """Return the further releases that the kind's controller deploys for this object."""
        return ()

    def waits(self, deployer: Document, references: "References") -> int:
        """How much the object lacks of what the cluster's other targets may still bring.

        `declared_by` is called first for the objects that lack least.
        """
        return 0

    def matcher(
        self, root: RootFolder, targets: "Sequence[Target]", read: "Mapping[Target, Reading]"
    ) -> Matcher:
        """Return a way to find the target that judges a declaration whose `target_kind` this is.

        `read` has the targets that need no rendering again. Several threads use the result.
        """
        raise NotImplementedError

    def prepare_base(
        self, today: "Sequence[Target]", earlier: "Sequence[Target]", checkout: "Checkout"
    ) -> list[InputError]:
        """Give the `earlier` targets what git does not hold, and return what could not be had."""
        return []


class Target(Struct, frozen=True, eq=False):
    """One release to read. A kind needs only `kind`, `noun` and `load`; the rest has defaults."""

    #: The key of the config that selects its kind, by which the registry knows that kind.
    kind: ClassVar[str]
    #: What messages call it.
    noun: ClassVar[str]
    #: A program prints its manifests. Only plain manifests stand in files.
    is_rendered: ClassVar[bool] = True
    #: Loading it runs whatever the repository says, and so needs `--allow-commands`.
    #: It may read any of its inputs, or any file if it names none, and takes none from others.
    runs_commands: ClassVar[bool] = False
    #: It is a `DeclaredTarget`.
    is_declared: ClassVar[bool] = False
    #: It holds no objects, only declarations. Manifests and charts in its `paths` are not its own.
    only_declares: ClassVar[bool] = False
    #: `fix` has a backend for it.
    is_editable: ClassVar[bool] = True
    #: `-f` and `--set` apply to it.
    takes_values: ClassVar[bool] = False
    #: The subfolder of each input in which every file is rendered, tracked or not.
    template_folder: ClassVar[str | None] = None

    settings: Settings
    #: None for the plain manifests that no target of the config covers.
    name: str | None = None
    #: Its entry in the config.
    at: Field | None = None
    #: The declared targets that deploy its folder with changes, if none deploys it as it is.
    deployed_as: tuple[str | None, ...] = ()

    @abstractmethod
    def load(self) -> "LoadedTarget":
        """Read or render it, or raise InputError. Several threads may call this at once."""

    def __repr__(self) -> str:
        """Without its values, which may hold a password."""
        return f"<{self.noun} {self.name}>"

    @property
    def root(self) -> RootFolder:
        """What its relative paths lead from."""
        return self.settings.root

    def repository(self, path: str) -> str:
        """Return the `work_tree_top` of a path. Outside git, it may be the config's folder."""
        folder = path if self.root.isdir(path) else os.path.dirname(path)
        config = os.path.dirname(self.at.document.path) if self.at is not None else "."
        return self.root.work_tree_top(folder, config)

    # What it is made from.

    @property
    def folder(self) -> str | None:
        """The local folder or package that it is rendered from."""
        return None

    @property
    def extra_inputs(self) -> tuple[str, ...]:
        """What the config or a flag names for it beside its folder, such as values files."""
        return ()

    def inputs(self) -> Iterable[str]:
        """Return both of those, and all that they refer to. Any change there bears on it."""
        return (self.folder, *self.extra_inputs) if self.folder else self.extra_inputs

    # How it bears on other targets.

    @property
    def own_cluster(self) -> str | None:
        """The cluster that a target of the config is on, unless its entry names one."""
        return None

    def may_declare(self) -> bool:
        """Whether it may declare further releases, and so is loaded while targets are sought."""
        return False

    def without(self, is_deployed: PathTest) -> "Target | None":
        """Return what is left to judge of it, once declared targets have taken those paths."""
        own = (self.folder, self.home.path) if self.folder else ()
        is_taken = any(map(is_deployed, own)) and all(map(is_deployed, self.extra_inputs))
        return None if is_taken else self

    def as_listed(self) -> "Target":
        """Return a declared folder as the target that a config would list, and `fix` can edit."""
        return self

    # How the user refers to it.

    @property
    def is_listed(self) -> bool:
        """Whether `at` is its own entry, and not that of a target in which it was found."""
        return self.at is not None and bool(self.at[self.kind])

    @property
    def paths(self) -> tuple[str, ...]:
        """The paths that select it on the command line; "-" is standard input."""
        return (self.folder,) if self.folder else self.extra_inputs

    @property
    def home(self) -> Location:
        """The line that stands for the whole target."""
        return self.at.location if self.at is not None else Location(self.folder or ".")

    # What it is in another revision: for the hook, `--base` and baselines.

    def as_committed(self, is_tracked: PathTest) -> "Target | None":
        """Return what a commit of only the tracked paths holds of it."""
        return self if self.at is not None or is_tracked(self.folder or ".") else None

    def without_missing_inputs(self) -> "Target":
        """Return it without the optional `extra_inputs` that do not exist."""
        return self

    def recipe(self, portable: Callable[[str], str]) -> list[Any]:
        """Return what it is made from, as JSON. Baselines store a hash, to follow a rename."""
        return [*map(portable, self.paths), {}, []]


class UnreadValue(Record):
    """A key about resilience that a release's values set, and its chart never reads."""

    at: Field
    key: str
    #: The chart's own keys for the same thing.
    instead: Sequence[str]


class LoadedTarget(Struct, eq=False):
    """A target with its objects, and the way back from their fields to the user's files."""

    target: Target
    reading: Reading
    #: What the user should know about how it was rendered.
    notes: list[str] = field(default_factory=list)
    #: Leads from a field to the line that a user would edit.
    trace: Trace = lambda found: found.location
    #: How late a file is laid over the others that the release is made from.
    layer_of: Callable[[str], int] = lambda path: 0
    #: The further releases that it declares, beside those that its objects do.
    declarations: "Sequence[Declaration]" = ()
    unread_values: Callable[[], Sequence[UnreadValue]] = tuple
    #: Whether the program that applies an object leaves its count of replicas as it finds it.
    keeps_live_replicas: Callable[[Document], bool] = lambda document: False
    known_to_pass: "KnownToPass" = lambda name, test: ()

    def __repr__(self) -> str:
        return f"<loaded {self.target!r}>"

    def trace_latest(self, fields: Iterable[Field]) -> Location:
        """For a fault between several fields: the one that was set last, else the first."""
        return max(map(self.trace, fields), key=lambda location: self.layer_of(location.path))


class Environment(Record):
    """Objects of a target that can be applied together: no workload is among them twice."""

    #: Those to judge. One from a shared folder is in several environments.
    documents: Sequence[Document]
    #: Those that run beside them, and are judged in another environment.
    beside: Sequence[Document] = ()
    #: The folder or file that sets it apart; empty where there is only one environment.
    name: str = ""
    #: The objects of the target that another file defines too. Their fingerprints hold their file.
    repeated: Collection[Document] = ()
    #: Where the target's objects without a namespace land; None to tell that from `documents`.
    namespace: str | None = None
    #: Those that belong to an alternative: their pods take room, but serve no others.
    lent: Collection[Document] = ()
    #: It runs beside every alternative, so lent pods serve a Service of its that has no other.
    is_shared: bool = False
    #: The environment, such as production, that sets it apart from alternative targets.
    named_for: str | None = None


def default_namespace(documents: Iterable[Document], configured: str | None) -> str:
    """Return the configured namespace, else the one that most objects name."""
    named = Counter(filter(None, (document.namespace for document in documents)))
    del named["openshift-machine-api"]  # It holds MachineSets, and no application.
    return configured or (named.most_common(1)[0][0] if named else "default")


def is_any_without_namespace(documents: Iterable[Document]) -> bool:
    """Whether one of them lands in the namespace that it is applied to."""
    return any(not own.namespace and own.kind not in CLUSTER_WIDE_KINDS for own in documents)


class SearchedFolder(Protocol):
    """What a `Discovery` may ask of the search that it is a part of."""

    root: RootFolder
    folder: str
    contents: "FolderContents"

    def is_taken(self, path: str) -> bool:
        """Whether a release of any kind takes this in. The searched folder itself is not."""

    def deploying(self, path: str) -> "Sequence[Declaration]":
        """Return the declarations in the folder that deploy this path."""

    @property
    def declarations(self) -> "Sequence[Declaration]": ...


class TargetContext(Record):
    """What a `Discovery` makes its targets with."""

    #: Those of the config's `path` target that is being searched, else of the top level.
    settings: Settings
    at: Field | None
    flags: Flags
    #: The name of a target at this path.
    name_of: Callable[[str], str]
    #: A path is free unless the config uses it, or has it `unlisted`.
    is_free: PathTest


class LooseInput(Record):
    """A file that some release should be rendered with, such as a values file."""

    path: str
    #: The folder of the release, if that is plain to see.
    owner: str | None
    #: It is named after an environment, and not after a variant such as `openshift`.
    is_of_environment: bool


class Proposal(Record):
    """Targets for a new config, as they are to be written."""

    entries: list[dict[str, Any]]
    #: What had to be guessed or left out.
    notes: list[str]


class Discovery(ABC):
    """What one kind of source makes of a searched folder."""

    @abstractmethod
    def taken(self) -> Iterable[str]:
        """Return the files and folders that are only parts of its releases, such as a base."""

    @abstractmethod
    def folders(self) -> list[str]:
        """Return the folders that may hold a release."""

    @abstractmethod
    def targets(self, folder: str, context: TargetContext) -> Iterable[Target]:
        """Return the releases of one of the `folders`."""

    @abstractmethod
    def proposal(self) -> Proposal:
        """Return the targets that a config in the searched folder should list."""

    # What it passes over. A run must judge that too, or name it.

    def unread_files(self) -> list[str]:
        """Return the files that it keeps from being read, and that may declare a release."""
        return []

    def hidden_releases(self) -> Iterable[Unjudged]:
        """Return what looks deployed, but lies in one of its folders where no search looks."""
        return ()

    def loose_inputs(self, is_used: PathTest) -> Iterable[LooseInput]:
        """Return the unused files that some release of this kind should be rendered with."""
        return ()

    def notes(self, is_unjudged: PathTest) -> Iterable[str]:
        """Return what a user without targets should know about folders that it passed over."""
        return ()


def read_rendered(
    target: Target,
    output: bytes,
    make_trace: Callable[[Sequence[Document]], Trace],
    layers: Callable[[], Iterable[str]] = tuple,
    render: "CachedRender | None" = None,
) -> LoadedTarget:
    """Read what a program printed for a target.

    `layers` gives the files that are laid over each other, the weakest first. Neither it nor
    `make_trace` is called before a line is asked for. `render` may have the objects already.
    """
    home = target.home
    reading = render.read(output, home.path) if render else read_bytes(output, home.path)
    reading.errors = [
        InputError(f"{target.name}: in the rendered output, {error.message}", home)
        for error in reading.errors
    ]
    rendered = set(reading.documents)
    prepared = cache(lambda: make_trace(reading.documents))
    ranks = cache(lambda: {path: rank for rank, path in enumerate(layers(), 1)})

    def trace(found: Field) -> Location:
        return prepared()(found) if found.document in rendered else found.location

    def locate(document: Document, path: FieldPath) -> Location:
        return trace(document.root.follow(path))

    for document in reading.documents:  # nobody can open a line of the output
        document.locate = partial(locate, document)
        document.may_fall_back = False
    notes = [] if reading.documents or reading.errors else [f"{target.name} renders no object."]
    return LoadedTarget(target, reading, notes, trace, lambda path: ranks().get(path, 0))


def with_progress(
    steps: Collection[_Step], progress: Progress | None, describe: Callable[[_Step], str]
) -> Iterator[_Step]:
    """Yield each step, and tell `progress` before it and after the last."""
    for done, step in enumerate(steps):
        if progress:
            progress(done, len(steps), describe(step))
        yield step
    if progress:
        progress(len(steps), len(steps), "")
