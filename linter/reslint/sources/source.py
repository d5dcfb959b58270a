"""The protocol that each kind of source implements, in a folder of its own.

A `SourceKind` makes a `Target` from an entry of the config, or through its `Discovery` of a folder.
The target lists its inputs, and loads as a `LoadedTarget`, which leads each field back to the line
to edit. A kind may also tell which further releases some objects or files declare.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

from reslint.config.settings import Flags, Settings
from reslint.errors import InputError, Location, Unjudged
from reslint.read.document import Document, Field, FieldPath, Reading
from reslint.read.root import RootFolder
from reslint.read.stream import read_bytes
from reslint.sources.environments import Environment, split_environments

if TYPE_CHECKING:
    from reslint.read.folders import FolderContents, FolderSearch
    from reslint.sources.declaration import Declaration, Reason
    from reslint.sources.programs.git import Checkout

Trace = Callable[[Field], Location]
Matcher = Callable[["Declaration"], "Target | Reason"]
PathTest = Callable[[str], bool]
#: Told how many renders have ended, how many there are, and the name of the last.
Progress = Callable[[int, int, str], None]


class SourceKind:
    """A way to write down what is deployed. A kind overrides the members that it has a use for."""

    #: The JSON Schema of each key that it adds to a target in the config.
    keys: ClassVar[Mapping[str, Any]] = {}

    def default_name(self, entry: Field, key: str) -> str:
        """Return the name of a target that has no `name`. `key` selected the kind."""
        return entry[key].text

    def target(self, entry: Field, name: str, settings: Settings, flags: Flags) -> Target:
        """Return the target for an entry of the config, which fits `keys`."""
        raise NotImplementedError

    def discover(self, scan: SearchedFolder, folders: Sequence[str]) -> Discovery:
        """Sort out the folders of this kind that a search has found."""
        raise NotImplementedError

    def declared_in(self, root: RootFolder, path: str) -> Iterable[Declaration]:
        """Return the further releases that a file in the kind's own language deploys."""
        return ()

    def declared_by(
        self,
        root: RootFolder,
        deployers: Sequence[Document],
        documents: Sequence[Document],
        search: FolderSearch,
    ) -> Iterable[Declaration]:
        """Return the further releases that the kind's controller deploys for the `deployers`.

        What those refer to is among the `documents`, or in a folder that `search` lists.
        """
        return ()

    def matcher(
        self, root: RootFolder, targets: Sequence[Target], read: Mapping[Target, Reading]
    ) -> Matcher:
        """Return a way to find the target that judges a declaration whose `target_kind` this is.

        `read` has the targets that need no rendering again. Several threads use the result.
        """
        raise NotImplementedError

    def prepare_base(
        self, today: Sequence[Target], earlier: Sequence[Target], checkout: Checkout
    ) -> list[InputError]:
        """Give the `earlier` targets what git does not hold, and return what could not be had."""
        return []


@dataclass(frozen=True, eq=False)
class Target(ABC):
    """One release to read. Its relative paths lead from `root`."""

    #: The key of the config that selects its kind, by which the registry knows that kind.
    kind: ClassVar[str]
    #: What messages call it.
    noun: ClassVar[str]
    #: A program prints its manifests, so they stand in no file.
    is_rendered: ClassVar[bool] = True
    #: Loading it runs whatever the repository says, and so needs `--allow-commands`.
    runs_commands: ClassVar[bool] = False
    #: `-f` and `--set` apply to it.
    takes_values: ClassVar[bool] = False
    #: No other release lies below one of its `places`.
    owns_subfolders: ClassVar[bool] = True

    settings: Settings
    #: None for the plain manifests that no target of the config covers.
    name: str | None = None
    #: Its entry in the config.
    at: Field | None = None
    #: The files and folders that discovery searches on its behalf; "-" is standard input.
    paths: tuple[str, ...] = ()
    #: Discovery made it up from files that it found for its folder.
    is_guessed: bool = field(default=False, kw_only=True)

    @abstractmethod
    def load(self) -> LoadedTarget:
        """Read or render it, or raise InputError. Several threads may call this at once."""

    @abstractmethod
    def inputs(self) -> Iterable[str]:
        """Return the files and folders in which any change bears on its manifests."""

    @property
    def root(self) -> RootFolder:
        return self.settings.root

    @property
    def folder(self) -> str | None:
        """The local folder or package that it is rendered from."""
        return None

    @property
    def files(self) -> tuple[str, ...]:
        """The files whose objects it takes as they are written; "-" is standard input."""
        return ()

    @property
    def extra_inputs(self) -> tuple[str, ...]:
        """What the config or a flag names for it beside its folder, such as values files."""
        return ()

    @property
    def places(self) -> tuple[str, ...]:
        """The paths that select it on the command line; failing a local one, the config."""
        config = "." if self.at is None else self.at.document.path
        return self.paths or (self.folder or config,)

    @property
    def home(self) -> Location:
        """The line that stands for the whole target."""
        return self.at.location if self.at is not None else Location(self.folder or ".")

    @property
    def found_in(self) -> tuple[str, ...]:
        """The paths whose search gives this target again, if the config does not list it."""
        return self.places

    @property
    def knows_its_inputs(self) -> bool:
        """If not, any change may bear on it."""
        return True

    def narrowed(self, is_kept: PathTest) -> Target | None:
        """Return what is left of it if discovery finds only the paths that are kept."""
        return self if is_kept(self.folder or ".") else None

    def as_committed(self, is_tracked: PathTest) -> Target | None:
        """Return what a commit of only the tracked paths holds of it."""
        return self if self.at is not None else self.narrowed(is_tracked)

    def without_missing_inputs(self) -> Target:
        """Return it without the optional `extra_inputs` that do not exist."""
        return self

    def recipe(self, portable: Callable[[str], str]) -> list[Any]:
        """Return what it is made from, as JSON. Baselines store a hash, to follow a rename."""
        return [*map(portable, self.places), {}, []]


@dataclass(eq=False)
class LoadedTarget:
    """A target with its objects, and the way back from their fields to the user's files."""

    target: Target
    reading: Reading
    #: What the user should know about how it was rendered.
    notes: list[str] = field(default_factory=list)
    #: Leads from a field to the line that a user would edit.
    trace: Trace = lambda found: found.location
    #: How late a file is laid over the others that the release is made from.
    layer_of: Callable[[str], int] = lambda path: 0

    def environments(self) -> list[Environment]:
        """Return its objects as the sets that can be applied together."""
        return split_environments(self.reading.documents, self.target.settings)

    def trace_latest(self, fields: Iterable[Field]) -> Location:
        """For a fault between several fields: the one that was set last, else the first."""
        return max(map(self.trace, fields), key=lambda location: self.layer_of(location.path))


class SearchedFolder(Protocol):
    """What a `Discovery` may ask of the search that it is a part of."""

    root: RootFolder
    folder: str
    contents: FolderContents

    def is_taken(self, path: str) -> bool:
        """Whether a release of any kind takes this in. The searched folder itself is not."""

    def deploying(self, path: str) -> Sequence[Declaration]:
        """Return the declarations in the folder that deploy this path."""

    @property
    def declarations(self) -> Sequence[Declaration]: ...


class LooseInput(NamedTuple):
    """A file that some release should be rendered with, such as a values file."""

    path: str
    #: The folder of the release, if that is plain to see.
    owner: str | None
    #: It is named after an environment, and not after a variant such as `openshift`.
    is_of_environment: bool


class Proposal(NamedTuple):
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
    def targets(
        self,
        folder: str,
        parent: Target,
        flags: Flags,
        name: Callable[[str], str],
        is_free: PathTest,
    ) -> Iterable[Target]:
        """Return the releases of one of the `folders`, with the settings and entry of `parent`.

        `name` names a path. A path is free unless the config uses it, or has it `unlisted`.
        """

    @abstractmethod
    def proposal(self) -> Proposal:
        """Return the targets that a config in the searched folder should list."""

    def withholds(self, path: str) -> bool:
        """Whether a file is no plain manifest, though no release takes it in."""
        return False

    def unread_files(self) -> list[str]:
        """Return the files that it keeps from being read, and that may declare a release."""
        return []

    def hidden_releases(self) -> Iterable[Unjudged]:
        """Return what looks deployed, but lies in one of its folders where no search looks."""
        return ()

    def loose_inputs(self) -> Iterable[LooseInput]:
        return ()

    def notes(self, is_unjudged: PathTest) -> Iterable[str]:
        """Return what a user without targets should know about folders that it passed over."""
        return ()


def read_rendered(
    target: Target,
    output: bytes,
    make_trace: Callable[[Sequence[Document]], Trace],
    layers: Callable[[], Iterable[str]] = tuple,
) -> LoadedTarget:
    """Read what a program printed for a target.

    `layers` gives the files that are laid over each other, the weakest first. Neither it nor
    `make_trace` is called before a line is asked for.
    """
    home = target.home
    reading = read_bytes(output, home.path)
    reading.errors = [
        InputError(f"{target.name}: in the rendered output, {error.message}", home)
        for error in reading.errors
    ]
    prepared = cache(lambda: make_trace(reading.documents))
    ranks = cache(lambda: {path: rank for rank, path in enumerate(layers(), 1)})

    def trace(found: Field) -> Location:
        return prepared()(found)

    def locate(document: Document, path: FieldPath) -> Location:
        return trace(document.root.follow(path))

    for document in reading.documents:  # nobody can open a line of the output
        document.locate = partial(locate, document)
        document.may_fall_back = False
    notes = [] if reading.documents or reading.errors else [f"{target.name} renders no object."]
    return LoadedTarget(target, reading, notes, trace, lambda path: ranks().get(path, 0))
