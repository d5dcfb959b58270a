"""Names the object of a finding, in a way that holds from one revision to the next."""

from __future__ import annotations

import os
from collections import Counter
from hashlib import sha256

from reslint.engine.result import ObjectId
from reslint.model.cluster import Cluster
from reslint.model.release import Release
from reslint.model.workload import Workload
from reslint.read.document import Document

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


class Fingerprints:
    """Baselines store these, so what goes into one must never change."""

    def __init__(self, root: str) -> None:
        """`root` is the folder from which paths are told: the config's, else the working one."""
        self._root = root or "."
        self._seen: Counter[str] = Counter()

    def make(self, rule_id: str, subject: Subject, release: Release, part: str = "") -> str:
        kind, namespace, name = object_id(subject, release)
        component = subject.component if isinstance(subject, Workload) else None
        target = None if isinstance(subject, Cluster) else release.target
        words = [
            target,
            rule_id,
            kind,
            namespace,
            name,
            component,
            part,
            self._file(subject, release),
        ]
        text = "\0".join(word or "" for word in words)
        self._seen[text] += 1
        if self._seen[text] > 1:
            text += f"\0{self._seen[text]}"
        return sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]

    def _file(self, subject: Subject, release: Release) -> str | None:
        """Only its file tells apart an object that plain folders repeat."""
        document = document_of(subject)
        if document is None or all(
            c.path == document.path for c in release.inventory.copies(document)
        ):
            return None
        return os.path.relpath(document.path, self._root).replace(os.sep, "/")
