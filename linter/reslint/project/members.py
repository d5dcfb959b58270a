"""The releases of a cluster before they are joined, and which of them can bear on each other."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cache, cached_property

from msgspec import Struct

from reslint.config.settings import Settings
from reslint.errors import InputError
from reslint.read.document import CLUSTER_WIDE_KINDS, Document
from reslint.record import Record, replace
from reslint.sources.load import environments_of
from reslint.sources.plain.source import PlainTarget
from reslint.sources.source import Environment, LoadedTarget, Target, default_namespace

#: The kinds that bear on pods of any namespace.
FAR_REACHING_KINDS = frozenset(
    {
        *("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"),
        *("PersistentVolume", "PriorityClass", "RuntimeClass", "StorageClass"),
        *("CiliumLoadBalancerIPPool", "IPAddressPool"),
        *("NodePool", "MachineSet", "MachineAutoscaler", "ClusterAutoscaler"),
    }
)
#: The fields by which pods bear on those of other namespaces, and programs that do so unseen.
_FAR_REACHING_WORDS = (
    r"\b(?:namespaces|namespaceSelector|hostPort|hostNetwork)['\"]?:|kyverno|kube-vip"
)
_WITHOUT_PODS = ("ConfigMap", "Secret", "CustomResourceDefinition", "NetworkPolicy")


class Member(Struct, eq=False, dict=True):
    """One release of a cluster: an environment of a target, before it is joined to the others."""

    source: LoadedTarget
    environment: Environment
    #: False for a neighbour of the releases that were asked for.
    is_reported: bool = True

    @property
    def settings(self) -> Settings:
        return self.source.target.settings

    @property
    def name(self) -> str:
        return self.environment.name or self.source.target.name or "the plain manifests"

    @cached_property
    def namespace(self) -> str:
        """Where its objects without a namespace land."""
        own = self.environment
        return own.namespace or default_namespace(own.documents, self.settings.namespace)

    @cached_property
    def namespaces(self) -> set[str]:
        """Those that it has objects in, or defines."""
        return {
            document.name if document.kind == "Namespace" else document.namespace or self.namespace
            for document in self.documents
            if document.kind == "Namespace" or document.kind not in CLUSTER_WIDE_KINDS
        }

    @cached_property
    def is_far_reaching(self) -> bool:
        """Whether it may bear on the pods of a namespace that it has no object in."""
        kinds = (document.kind for document in self.documents)
        return not FAR_REACHING_KINDS.isdisjoint(kinds) or self.has_far_reaching_pods

    @cached_property
    def has_far_reaching_pods(self) -> bool:
        specs = (d["spec"].value for d in self.documents if d.kind not in _WITHOUT_PODS)
        return any(re.search(_FAR_REACHING_WORDS, repr(spec)) for spec in specs)

    @cached_property
    def files(self) -> set[str]:
        return self.settings.root.realpaths({d.path for d in self.environment.documents})

    def within(self, whole: "Member") -> "Member":
        """Return it with the other files of an environment of the whole target beside it."""
        realpath = cache(self.settings.root.realpath)
        rest = [d for d in whole.environment.documents if realpath(d.path) not in self.files]
        environment = replace(
            self.environment,
            beside=[*whole.environment.beside, *rest],
            name=whole.environment.name,
            namespace=whole.namespace,
            lent=whole.environment.lent,
        )
        return Member(self.source, environment)

    @property
    def documents(self) -> list[Document]:
        """Its own, and those beside them."""
        return [*self.environment.documents, *self.environment.beside]


class Neighbourhood(Record):
    """The releases that share a cluster with those that a run was asked for."""

    members: list[Member]
    #: By name, those that could not be loaded whole.
    unread: dict[str, InputError]


def with_neighbours(own: Sequence[Member], neighbours: Sequence[Member]) -> list[Member]:
    """Return all of them. Where `own` has some files of a neighbour, the rest runs beside those."""
    by_name = defaultdict(list)
    for neighbour in neighbours:
        by_name[neighbour.source.target.name].append(neighbour)
    members = []
    for member in own:
        namesakes = by_name.get(member.source.target.name, ())
        wholes = [whole for whole in namesakes if member.files and member.files <= whole.files]
        members += [member.within(whole) for whole in wholes] or [member]
    names = {member.source.target.name for member in own}
    return [*members, *(other for other in neighbours if other.source.target.name not in names)]


def cluster_key(target: Target) -> Hashable:
    """Equal for the targets that run together. What nothing deploys runs beside nothing."""
    own = target.settings.cluster
    # Where the nodes are known, a target's profile sets only thresholds.
    profile = None if own.are_nodes_known else target.settings.profile.name
    apart = target.name if isinstance(target, PlainTarget) and target.is_undeployed else None
    return own.name, profile, own.nodes, own.pools and own.pools.path, own.objects, apart


def discovered_folder(target: Target) -> Hashable:
    """Equal for the environments that a search finds for one folder; None for a listed target."""
    if target.is_listed or not target.folder:
        return None
    return target.kind, target.root.realpath(target.folder)


def members_of(source: LoadedTarget, *, is_reported: bool = True) -> list[Member]:
    environments = environments_of(source.reading.documents, source.target.settings)
    return [Member(source, environment, is_reported) for environment in environments]


def bearing_on(own: Sequence[Member], others: Sequence[Member]) -> list[Member]:
    """Return those of `others` that reach `own` or are reached by them, however indirectly.

    On known nodes that is not all: there, any release may take another's room.
    """
    if any(member.is_far_reaching for member in own):
        return list(others)
    by_namespace = defaultdict(list)
    for member in others:
        for namespace in member.namespaces:
            by_namespace[namespace].append(member)
    waiting = [*own, *(member for member in others if member.is_far_reaching)]
    reached = set(waiting)
    while waiting:
        for namespace in waiting.pop().namespaces:
            new = set(by_namespace.pop(namespace, ())) - reached
            reached |= new
            waiting += new
    return [member for member in others if member in reached]
