"""What a finding or a workload is known by, from one revision to the next."""

from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from reslint.record import Record

#: Ends the words of a fingerprint in baselines of format 1.
_FORMAT = ("", "", "1")


class ObjectId(NamedTuple):
    """The Kubernetes object, or the cluster, that a finding is about."""

    kind: str
    #: None for what is cluster-wide.
    namespace: str | None
    name: str

    def __str__(self) -> str:
        prefix = f"{self.namespace}/" if self.namespace else ""
        return f"{self.kind} {prefix}{self.name}"


class ObjectIdentity(Record):
    """What a fingerprint says of its object."""

    #: Without a namespace that was only assumed, which any other object may change.
    object: ObjectId
    target: str | None
    #: Only its file tells apart an object that plain folders repeat.
    file: str | None = None


class Fingerprint(Struct, frozen=True, dict=True):
    """What a finding is known by. Baselines store its text, so that must never change.

    The text is an XOR of digests, so that `moved` can swap the identity without knowing the rest.
    """

    rule_id: str
    identity: ObjectIdentity
    component: str | None
    part: str
    repeats: int

    @cached_property
    def text(self) -> str:
        detail = _detail(self.component, self.part, self.repeats)
        return f"{_rule_digest(self.rule_id, self.identity) ^ detail:032x}"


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
    from hashlib import sha256  # It loads OpenSSL, and the text report shows no fingerprint.

    text = "\0".join(word or "" for word in words)
    return int.from_bytes(sha256(text.encode(errors="surrogatepass")).digest()[:16], "big")
