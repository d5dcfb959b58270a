"""Names the object of a finding, and gives the finding its fingerprint."""

from collections import Counter
from functools import cache

from reslint.engine.fingerprint import Fingerprint, ObjectId, ObjectIdentity
from reslint.model.cluster.nodes import Cluster
from reslint.model.release import Release
from reslint.model.workloads.workload import Workload
from reslint.read.document import CLUSTER_WIDE_KINDS, Document
from reslint.read.paths import as_posix, repository_root
from reslint.sources.config import Config

Subject = Workload | Document | Cluster


def document_of(subject: Subject) -> Document | None:
    if isinstance(subject, Cluster):
        return None
    return subject.document if isinstance(subject, Workload) else subject


def object_id(subject: Subject, release: Release) -> ObjectId:
    if isinstance(subject, Cluster):
        return ObjectId("Cluster", None, release.settings.cluster.name or subject.name)
    if isinstance(subject, Workload):
        return ObjectId(subject.kind, subject.namespace, subject.name)
    namespace = None if subject.kind in CLUSTER_WIDE_KINDS else release.namespace_of(subject)
    return ObjectId(subject.kind, namespace, subject.name)


class Fingerprints:
    """Makes the fingerprints of one run."""

    def __init__(self, config: Config) -> None:
        folder = config.root.abspath(config.folder)
        #: What the paths in a fingerprint lead from.
        self.top = top = repository_root(folder) or folder
        self.portable = cache(lambda path: as_posix(config.root.relpath(path, top)))
        self._seen: Counter[object] = Counter()

    def make(self, rule_id: str, subject: Subject, release: Release, part: str = "") -> Fingerprint:
        component = subject.component if isinstance(subject, Workload) else None
        identity = self.identity(subject, release)
        key = rule_id, identity, component, part
        repeats = self._seen[key]
        self._seen[key] += 1
        return Fingerprint(*key, repeats)

    def identity(self, subject: Subject, release: Release) -> ObjectIdentity:
        about = object_id(subject, release)
        if (document := document_of(subject)) is None:
            return ObjectIdentity(about, None)
        if not (document.namespace or release.settings.namespace):
            about = ObjectId(about.kind, None, about.name)
        file = self.portable(document.path) if document in release.environment.repeated else None
        return ObjectIdentity(about, release.target, file)
