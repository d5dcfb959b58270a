"""Names the object of a finding, in a way that holds from one revision to the next."""

from __future__ import annotations

import os
from collections import Counter
from functools import cache
from hashlib import sha256
from typing import NamedTuple

from reslint.engine.result import ObjectId
from reslint.model.cluster import Cluster
from reslint.model.release import Release
from reslint.model.workload import Workload
from reslint.read.document import Document
from reslint.read.paths import repository_root

Subject = Workload | Document | Cluster

_CLUSTER_WIDE = frozenset(
    {
        *("APIService", "CSIDriver", "CustomResourceDefinition", "GatewayClass", "IngressClass"),
        *("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"),
        *("ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"),
        *("Namespace", "Node", "PersistentVolume", "PriorityClass", "RuntimeClass", "StorageClass"),
        *("ClusterRole", "ClusterRoleBinding", "ClusterIssuer", "ClusterPolicy"),
        *("CiliumL2AnnouncementPolicy", "CiliumLoadBalancerIPPool"),
    }
)


def document_of(subject: Subject) -> Document | None:
    if isinstance(subject, Cluster):
        return None
    return subject.document if isinstance(subject, Workload) else subject


def object_id(subject: Subject, release: Release) -> ObjectId:
    if isinstance(subject, Cluster):
        return ObjectId("Cluster", None, subject.name)
    if isinstance(subject, Workload):
        return ObjectId(subject.kind, subject.namespace, subject.name)
    namespace = None if subject.kind in _CLUSTER_WIDE else release.namespace_of(subject)
    return ObjectId(subject.kind, namespace, subject.name)


class Home(NamedTuple):
    """What a fingerprint says of where its object stands."""

    target: str | None
    #: Only its file tells apart an object that plain folders repeat.
    file: str | None = None


class Fingerprints:
    """Baselines store these, so what goes into one must never change.

    Each is the XOR of two digests, of the finding and of its home, so that `moved` can swap homes.
    """

    def __init__(self, folder: str) -> None:
        """Paths lead from the repository that holds `folder`, the config's; else from `folder`."""
        root = repository_root(folder or ".") or folder or "."
        self.portable = cache(lambda path: os.path.relpath(path, root).replace(os.sep, "/"))
        self._seen: Counter[object] = Counter()

    def make(self, rule_id: str, subject: Subject, release: Release, part: str = "") -> str:
        component = subject.component if isinstance(subject, Workload) else None
        words, home = (
            (rule_id, *object_id(subject, release), component, part),
            self.home(subject, release),
        )
        self._seen[words, home] += 1
        return f"{_digest(*words, str(self._seen[words, home])) ^ _digest(*home):032x}"

    def home(self, subject: Subject, release: Release) -> Home:
        if (document := document_of(subject)) is None:
            return Home(None)
        is_repeated = any(copy.path != document.path for copy in release.inventory.copies(document))
        return Home(release.target, self.portable(document.path) if is_repeated else None)


def moved(fingerprint: str, old: Home, new: Home) -> str:
    """The fingerprint that the same finding has in another home."""
    return f"{int(fingerprint, 16) ^ _digest(*old) ^ _digest(*new):032x}"


def _digest(*words: str | None) -> int:
    text = "\0".join(word or "" for word in words)
    return int.from_bytes(sha256(text.encode(errors="surrogatepass")).digest()[:16], "big")
