"""The releases of a cluster before they are joined, and which of them can bear on each other."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from reslint.config.settings import Settings
from reslint.model.kube.inventory import CLUSTER_WIDE_KINDS
from reslint.read.document import Document
from reslint.sources.load import environments_of
from reslint.sources.source import Environment, LoadedTarget, default_namespace

#: The kinds that bear on pods of any namespace.
FAR_REACHING_KINDS = frozenset(
    {
        *("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"),
        *("PersistentVolume", "PriorityClass", "RuntimeClass", "StorageClass"),
        *("CiliumLoadBalancerIPPool", "IPAddressPool"),
    }
)
#: The fields by which pods bear on those of other namespaces, and programs that do so unseen.
FAR_REACHING_WORDS = re.compile(
    r"\b(?:namespaces|namespaceSelector|hostPort|hostNetwork)['\"]?:|kyverno|kube-vip"
)
_WITHOUT_PODS = ("ConfigMap", "Secret", "CustomResourceDefinition", "NetworkPolicy")


@dataclass(eq=False)
class Member:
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
            for document in self._documents
            if document.kind == "Namespace" or document.kind not in CLUSTER_WIDE_KINDS
        }

    @cached_property
    def is_far_reaching(self) -> bool:
        """Whether it may bear on the pods of a namespace that it has no object in."""
        if any(document.kind in FAR_REACHING_KINDS for document in self._documents):
            return True
        specs = (d["spec"].value for d in self._documents if d.kind not in _WITHOUT_PODS)
        return any(FAR_REACHING_WORDS.search(repr(spec)) for spec in specs)

    @property
    def _documents(self) -> list[Document]:
        return [*self.environment.documents, *self.environment.beside]


#: By what can be had only once, such as an object, the version that a release takes.
Choices = dict[Hashable, Hashable]


@dataclass(eq=False)
class Combination:
    """Releases that can be on a cluster at the same time."""

    #: What sets it apart from the others; empty where there is no other.
    name: str = ""
    members: list[Member] = field(default_factory=list)
    #: The members that stand in for a choice made in other environments, and are judged there.
    stand_ins: set[Member] = field(default_factory=set)
    choices: Choices = field(default_factory=dict)

    def reports(self, member: Member) -> bool:
        return member.is_reported and member not in self.stand_ins

    def agrees_with(self, choices: Choices) -> bool:
        return all(self.choices.get(key, side) == side for key, side in choices.items())

    def add(self, member: Member, choices: Choices) -> None:
        self.members.append(member)
        self.choices |= choices


def cluster_key(settings: Settings) -> Hashable:
    """Equal for the targets that share a cluster."""
    own = settings.cluster
    # Where the nodes of a named cluster are known, a target's profile sets only thresholds.
    profile = None if own.name and own.are_nodes_known else settings.profile.name
    return own.name, profile, own.nodes, own.pools and own.pools.path, own.objects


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
