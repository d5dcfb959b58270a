"""What the user asked for, as plain values."""

import re
from collections.abc import Callable, Mapping
from fnmatch import translate
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from msgspec import Struct, field

from reslint.read.document import Field
from reslint.read.root import RootFolder
from reslint.record import Record, replace

if TYPE_CHECKING:
    from datetime import date

DEFAULT_PROFILE = "scaleway-multi-az"
DEFAULT_KUBERNETES = "1.34"
ALLOW_COMMANDS_VARIABLE = "RESLINT_ALLOW_COMMANDS"
OFFLINE_VARIABLE = "RESLINT_OFFLINE"
NO_CACHE_VARIABLE = "RESLINT_NO_CACHE"


class Profile(Record):
    """The zones of a kind of cluster, and the rule settings that suit it."""

    name: str
    description: str
    #: Each zone's taints, as key=value:Effect.
    zones: Mapping[str, list[str]]
    rules: Mapping[str, Mapping[str, Any]]
    region: str | None = None
    #: The zones' real names are not known, so manifests may call them anything.
    placeholder_zones: bool = False
    #: The node label that holds a pool's name.
    pool_label: str | None = None
    #: Beside the clouds' zone labels, those of which each value is found in one zone only.
    zone_bound_labels: tuple[str, ...] = ()
    #: What its API server offers to charts, beside Kubernetes' own.
    api_versions: tuple[str, ...] = ()


class ClusterSettings(Record):
    """The config's `cluster`, or an entry of its `clusters`."""

    pools: Field | None = None
    nodes: str | None = None
    objects: tuple[str, ...] = ()
    #: None when the config lists none, and so any name is taken on trust.
    priority_classes: tuple[str, ...] | None = None
    storage_classes: tuple[tuple[str, str], ...] = ()
    #: Its key in `clusters`.
    name: str | None = None
    #: The paths that describe the config's other clusters.
    other_files: tuple[str, ...] = ()

    @property
    def files(self) -> tuple[str, ...]:
        """The paths that describe a cluster, and are no release."""
        own = (self.nodes, *self.objects) if self.nodes else self.objects
        return tuple(dict.fromkeys((*own, *self.other_files)))

    @property
    def are_nodes_known(self) -> bool:
        return bool(self.nodes or self.pools)


class ObjectPattern(NamedTuple):
    """`Kind/namespace/name`, with shell wildcards."""

    kind: str = "*"
    namespace: str = "*"
    name: str = "*"

    def matches(self, kind: str, namespace: str, name: str) -> bool:
        return bool(
            _glob(self.name)(name)
            and _glob(self.namespace)(namespace)
            and _glob(self.kind.lower())(kind.lower())
        )

    def __str__(self) -> str:
        return "/".join(self)


@cache
def _glob(pattern: str) -> Callable[[str], object]:
    """Before Python 3.11, `fnmatch` keeps too few patterns for a config with many waivers."""
    return re.compile(translate(pattern)).match


class WorkloadSetting(Record):
    """An entry of the config's `workloads`."""

    object: ObjectPattern
    at: Field
    target: str | None = None
    pods_needed: int | None = None
    singleton: str | None = None
    quorum: bool | None = None
    #: Each names one Service or several.
    needs: tuple[Field, ...] = ()
    optional: tuple[Field, ...] = ()


class Waiver(Record):
    """An entry of the config's `waivers`."""

    rules: tuple[str, ...]
    object: ObjectPattern
    target: str | None
    reason: str
    until: "date | None"
    at: Field

    def has_expired(self, today: "date") -> bool:
        return self.until is not None and self.until < today


class FixSettings(NamedTuple):
    """Values that a fix may use but must never guess."""

    priority_class: str | None = None
    cpu: str | None = None
    memory: str | None = None


class Settings(Struct, frozen=True, eq=False):
    """Everything that bears on how one release is judged."""

    profile: Profile
    #: What the relative paths here, and those of the release, lead from.
    root: RootFolder
    kubernetes: str = DEFAULT_KUBERNETES
    #: What follows the minor version, such as `.2-eks-94953ac`. Only charts see it.
    kubernetes_patch: str = ""
    #: No flag and no config names the profile.
    is_profile_assumed: bool = False
    namespace: str | None = None
    cluster: ClusterSettings = field(default_factory=ClusterSettings)
    #: By rule id, `severity` and options: the profile's, overlaid with the config's.
    rules: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    workloads: tuple[WorkloadSetting, ...] = ()
    waivers: tuple[Waiver, ...] = ()
    #: Descriptions of the user's own custom resources.
    kinds: tuple[Mapping[str, Any], ...] = ()
    #: Descriptions of the user's own data stores.
    stores: tuple[Mapping[str, Any], ...] = ()
    fix: FixSettings = field(default_factory=FixSettings)
    #: The user lets the repository's commands run. No file has a say in this.
    allow_commands: bool = False
    #: Nothing is fetched: only what is in the cache is used.
    is_offline: bool = False
    #: When a render may stand for another that has the same inputs.
    reuse: Literal["between runs", "within a run", "never"] = "within a run"
    #: The run needs the data of Secrets, of which the cache has only some facts.
    reads_secrets: bool = False

    def with_secret_data(self) -> "Settings":
        return replace(self, reads_secrets=True)

    def for_trials(self) -> "Settings":
        """`fix` renders the same inputs twice, to learn which fields are random."""
        return replace(self, reuse="never")

    @property
    def minor(self) -> int:
        """34, for Kubernetes 1.34."""
        return int(self.kubernetes.partition(".")[2])


class Flags(NamedTuple):
    """Command-line options, which win over the config."""

    profile: str | None = None
    nodes: str | None = None
    namespace: str | None = None
    kubernetes: str | None = None
    values: tuple[str, ...] = ()
    set: tuple[str, ...] = ()
    release: str | None = None
    fix: FixSettings = FixSettings()
    #: None leaves it to the environment variable.
    allow_commands: bool | None = None
    #: The one cluster to judge.
    cluster: str | None = None
    offline: bool = False
    no_cache: bool = False
    reads_secrets: bool = False

    @property
    def has_chart_options(self) -> bool:
        """Whether `-f`, `--set` or `--release` says how a chart is to be rendered."""
        return bool(self.values or self.set or self.release)

    def without_chart_options(self) -> "Flags":
        """Those are meant for the paths that were named, and for no other target."""
        return self._replace(values=(), set=(), release=None)
