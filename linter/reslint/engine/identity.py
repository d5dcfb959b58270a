"""Names the object of a finding, in a way that holds from one revision to the next."""

from collections import Counter
from functools import cache
from hashlib import sha256

from reslint.engine.result import ObjectId
from reslint.model.cluster.nodes import Cluster
from reslint.model.kube.inventory import CLUSTER_WIDE_KINDS
from reslint.model.release import Release
from reslint.model.workloads.workload import Workload
from reslint.read.document import Document
from reslint.read.paths import as_posix, repository_root
from reslint.record import Record
from reslint.sources.config import Config

Subject = Workload | Document | Cluster

#: Ends the words of a fingerprint in baselines of format 1.
_FORMAT = ("", "", "1")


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


class ObjectIdentity(Record):
    """What a fingerprint says of its object."""

    #: Without a namespace that was only assumed, which any other object may change.
    object: ObjectId
    target: str | None
    #: Only its file tells apart an object that plain folders repeat.
    file: str | None = None


class Fingerprints:
    """Makes fingerprints. Baselines store them, so what goes into one must never change.

    Each is an XOR of digests, so that `moved` can swap the identity without knowing the rest.
    """

    def __init__(self, config: Config) -> None:
        folder = config.root.abspath(config.folder)
        #: What the paths in a fingerprint lead from.
        self.top = top = repository_root(folder) or folder
        self.portable = cache(lambda path: as_posix(config.root.relpath(path, top)))
        self._seen: Counter[object] = Counter()

    def make(self, rule_id: str, subject: Subject, release: Release, part: str = "") -> str:
        component = subject.component if isinstance(subject, Workload) else None
        identity = self.identity(subject, release)
        key = rule_id, identity, component, part
        repeats = self._seen[key]
        self._seen[key] += 1
        return f"{_rule_digest(rule_id, identity) ^ _detail(component, part, repeats):032x}"

    def identity(self, subject: Subject, release: Release) -> ObjectIdentity:
        about = object_id(subject, release)
        if (document := document_of(subject)) is None:
            return ObjectIdentity(about, None)
        if not (document.namespace or release.settings.namespace):
            about = ObjectId(about.kind, None, about.name)
        file = self.portable(document.path) if document in release.environment.repeated else None
        return ObjectIdentity(about, release.target, file)


def moved(fingerprint: str, rule_id: str, old: ObjectIdentity, new: ObjectIdentity) -> str:
    """The fingerprint that the same finding has once its object has another identity."""
    if old == new:
        return fingerprint
    return f"{int(fingerprint, 16) ^ _rule_digest(rule_id, old) ^ _rule_digest(rule_id, new):032x}"


def with_part(fingerprint: str, component: str | None, old: str, new: str) -> str:
    """The fingerprint that the same finding has once its `part` has another name."""
    return f"{int(fingerprint, 16) ^ _detail(component, old) ^ _detail(component, new):032x}"


def _detail(component: str | None, part: str, repeats: int = 0) -> int:
    return _digest(component, part, str(repeats)) if component or part or repeats else 0


def _rule_digest(rule_id: str, identity: ObjectIdentity) -> int:
    return _digest(rule_id, *identity.object, *_FORMAT) ^ _digest(identity.target, identity.file)


def _digest(*words: str | None) -> int:
    text = "\0".join(word or "" for word in words)
    return int.from_bytes(sha256(text.encode(errors="surrogatepass")).digest()[:16], "big")
