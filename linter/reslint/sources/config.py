"""The config with its targets, each read by its own kind."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase

from msgspec import Struct, field

from reslint.config.entries import path_in_config
from reslint.config.file import FILE_NAMES, find_config, open_config
from reslint.config.load import read_settings, require_cluster
from reslint.config.settings import Flags, Settings
from reslint.errors import InputError, Location
from reslint.printable import without_credentials
from reslint.read.document import Document, Field
from reslint.read.paths import as_posix, repository_root
from reslint.read.root import RootFolder
from reslint.record import replace
from reslint.sources.registry import TARGET_KINDS
from reslint.sources.source import SourceKind, Target
from reslint.wording import listed


class Config(Struct, frozen=True, eq=False):
    """What `.reslint.yaml` and the flags ask of a run."""

    settings: Settings
    flags: Flags = field(default_factory=Flags)
    path: str | None = None
    targets: tuple[Target, ...] = ()
    baseline: str | None = None
    #: Paths and shell patterns, from the config's folder, that are meant to be no target.
    unlisted: tuple[str, ...] = ()
    #: Each `rules` mapping, for the engine to check against the rules that exist.
    rule_sections: tuple[Field, ...] = ()
    #: The top level, as it is written.
    written: Field = field(default_factory=lambda: _no_config().root)

    def __repr__(self) -> str:
        """Without the flags, as `--set` may give a password."""
        return f"<config {self.path}>"

    @property
    def root(self) -> RootFolder:
        return self.settings.root

    @property
    def folder(self) -> str:
        """The config's folder; without a config, the root."""
        return os.path.dirname(self.path or "") or "."

    @property
    def top(self) -> str:
        """The folder from which the names of discovered targets lead."""
        return self.folder if self.path else repository_root(self.root.folder) or "."

    def is_unlisted(self, path: str) -> bool:
        if not self.unlisted or path == "-":
            return False
        return self.is_unlisted_name(as_posix(self.root.relpath(path, self.folder)))

    def is_unlisted_name(self, name: str) -> bool:
        """`name` is a path from the config's folder, or `Kind/name`."""
        patterns = (pattern.removeprefix("./").strip("/") for pattern in self.unlisted)
        return any(name == own or fnmatchcase(f"{name}/", f"{own}/*") for own in patterns)

    def settings_on(self, cluster: str, entry: Field | None) -> Settings:
        """Return those of a target, or of the top level, on a cluster that a source names."""
        layers = [self.written, *([] if entry is None else [entry])]
        names = [target.name or "" for target in self.targets]
        return read_settings(self.root, layers, self.flags, names, cluster)

    def on_its_cluster(self, target: Target) -> Target:
        """Return the target with the settings of the cluster that its source names, if any."""
        if not target.own_cluster:
            return target
        return replace(target, settings=self.settings_on(target.own_cluster, target.at))

    def require_cluster(self, targets: Iterable[Target] = ()) -> None:
        """Raise InputError if `--cluster` is neither described, nor that of one of the targets."""
        if self.flags.cluster:
            named = filter(None, (target.settings.cluster.name for target in targets))
            require_cluster(self.flags.cluster, self.written, self.written["clusters"], named)

    def is_chosen(self, target: Target) -> bool:
        """Whether `--cluster`, if it is given, names this target's cluster."""
        return self.flags.cluster in (None, target.settings.cluster.name)

    def has_more_than(self, checked: Iterable[Target]) -> bool:
        """Whether one of its targets is left out. A `path` may stand for charts of other names."""
        return not {target.at for target in self.targets} <= {target.at for target in checked}


def load_config(root: RootFolder, path: str | None = None, flags: Flags | None = None) -> Config:
    """Read the config at this path, else the nearest one, else the defaults."""
    flags = flags or Flags()
    path = path or find_config(root)
    top = (open_config(root, path) if path else _no_config()).root
    entries = _named_entries(top)
    names = list(entries)
    sections = [section["rules"] for section in (top, *top["targets"])]
    for name, _ in top["clusters"].entries():  # One that no target names may be faulty too.
        read_settings(root, [top], flags._replace(cluster=name), names)
    config = Config(
        settings=read_settings(root, [top], flags, names),
        flags=flags,
        path=path,
        targets=tuple(
            kind.target(entry, name, read_settings(root, [top, entry], flags, names), flags)
            for name, (kind, entry) in entries.items()
        ),
        baseline=path_in_config(top["baseline"]) if top["baseline"] else None,
        unlisted=top["unlisted"].texts,
        rule_sections=tuple(filter(None, sections)),
        written=top,
    )
    return replace(config, targets=tuple(map(config.on_its_cluster, config.targets)))


def _no_config() -> Document:
    return Document({}, "", lambda _: Location(""))


def other_configs(own: Config, paths: Iterable[str]) -> Iterator[Config]:
    """Those among these files that can be read. Their targets may read any file."""
    for path in sorted({p for p in paths if os.path.basename(p) in FILE_NAMES} - {own.path}):
        with suppress(InputError):
            yield load_config(own.root, path, own.flags)


def _named_entries(top: Field) -> dict[str, tuple[SourceKind, Field]]:
    entries = {}
    for entry in top["targets"]:
        keys = [key for key, _ in entry.entries() if key in TARGET_KINDS]
        if len(keys) != 1:
            kinds = listed(TARGET_KINDS, most=len(TARGET_KINDS))
            raise InputError(f"{entry} needs exactly one of {kinds}", entry.location)
        [key] = keys
        kind = TARGET_KINDS[key].load()
        default = without_credentials(kind.default_name(entry, key)).removeprefix("./").rstrip("/")
        name = entry["name"].text or default or "."
        if name in entries:
            message = f"two targets are called {name}; give each a name of its own"
            raise InputError(message, entry.location)
        entries[name] = kind, entry
    return entries
