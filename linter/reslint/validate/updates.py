"""The updates that the API server refuses, though it would create either object."""

from base64 import b64encode
from collections.abc import Callable, Iterator
from typing import Any

import reslint_schemas
from reslint.model.kube.hooks import is_hook
from reslint.model.kube.quantity import parse_quantity
from reslint.read.document import Document, Field
from reslint.record import Record

#: Mappings whose keys are the user's, so that none has a default and an empty value counts.
_FREE_FORM = frozenset(
    {"annotations", "binaryData", "data", "labels", "matchLabels", "nodeSelector", "parameters"}
    | {"volumeAttributes"}
)
#: Here an empty value is not the same as none.
_EMPTY_COUNTS = frozenset(
    {"storageClassName", "automountServiceAccountToken", "allowPrivilegeEscalation", "runAsUser"}
    | {"runAsGroup", "fsGroup", "runAsNonRoot", "readOnlyRootFilesystem", "privileged"}
)


class RefusedUpdate(Record):
    """A field that an update may not change."""

    at: Field
    #: What is wrong, to follow the field's name. It holds no value, which may be a secret.
    text: str
    #: Argo CD or Flux is told to delete the object and make it again.
    is_forced: bool
    #: What that costs; empty if nothing.
    cost: str


def refused_updates(
    old: Document, new: Document, minor: int, is_forced: bool = False
) -> Iterator[RefusedUpdate]:
    """`is_forced`: whatever the object's annotations say."""
    facts = reslint_schemas.load("immutable")["kinds"].get(f"{new.group}/{new.kind}")
    if not facts or old.group != new.group or _is_made_anew(old, new):
        return
    if old["immutable"].value is True and not new.template:
        new.reveal()
    for path, exception in facts["fields"].items():
        before, after = (document.root.follow(tuple(path.split("."))) for document in (old, new))
        is_frozen = minor < facts.get("until", {}).get(path, minor + 1)
        if not is_frozen or _is_unknown(before) or _is_unknown(after):
            continue
        if _as_stored(before) != _as_stored(after) and not _EXCEPTIONS[exception](before, after):
            text = "may not shrink" if exception == "grows" else "is immutable"
            yield RefusedUpdate(after, text, is_forced or _is_forced(new), facts.get("cost", ""))


def _is_made_anew(old: Document, new: Document) -> bool:
    """A hook is deleted before it is made again, and a finished Job may have deleted itself."""
    return (
        is_hook(new) or not new["metadata"]["name"] or bool(old["spec"]["ttlSecondsAfterFinished"])
    )


def _is_forced(document: Document) -> bool:
    """Argo CD's `Replace=true` alone is `kubectl replace`, which is an update too."""
    labels, annotations = (document["metadata"][key].labels for key in ("labels", "annotations"))
    options = annotations.get("argocd.argoproj.io/sync-options", "").replace(",", " ").split()
    flux = (labels | annotations).get("kustomize.toolkit.fluxcd.io/force", "")
    return "Force=true" in options or flux.lower() == "enabled"


def _is_unknown(at: Field) -> bool:
    """A chart may draw a Secret's data at random, and look up the real data when it is upgraded."""
    if at.path == ("data",) and at.document.kind == "Secret" and at.document.template:
        return True
    below = (own.path[: len(at.path)] == at.path for own in at.document.unknown)
    return at.is_stand_in or any(below)


def _as_stored(at: Field) -> Any:
    """Return a value as the server compares it; None for what is absent, empty or the default."""
    key, value = at.path[-1], at.value
    facts = reslint_schemas.load("immutable")
    if at.path == ("data",) and at.document.kind == "Secret":
        plain = at.document["stringData"].labels.items()
        encoded = {name: b64encode(text.encode(errors="replace")).decode() for name, text in plain}
        return at.labels | encoded or None
    if key in _FREE_FORM:
        return at.labels or None
    if key in ("requests", "limits"):
        return {name: parse_quantity(amount.value) for name, amount in at.entries()} or None
    if isinstance(value, dict):
        kept = (
            (name, _as_stored(own)) for name, own in at.entries() if name not in facts["ignored"]
        )
        return {name: own for name, own in kept if own is not None} or None
    if isinstance(value, list):
        return list(map(_as_stored, at)) or None
    default = facts["defaults"].get(key)
    if key == "imagePullPolicy":
        image = at.document.root.follow((*at.path[:-1], "image")).text.rpartition("/")[2]
        is_latest = image.partition("@")[0].endswith(":latest") or ":" not in image
        default = "Always" if is_latest else "IfNotPresent"
    is_empty = not value and default is None and key not in _EMPTY_COUNTS
    return None if is_empty or value == default else value


def _service_types(*fields: Field) -> set[str]:
    return {at.document["spec"]["type"].text for at in fields}


def _may_change_address(before: Field, after: Field) -> bool:
    """An address that is only now written down may be the one that the server chose."""
    if "ExternalName" in _service_types(before, after):
        return True
    return not after.text or (not before.text and after.text != "None")


def _is_no_smaller(before: Field, after: Field) -> bool:
    return (parse_quantity(after.value) or 0) >= (parse_quantity(before.value) or 0)


def _is_rescheduled(before: Field, after: Field) -> bool:
    def without_placement(template: Field) -> dict[str, Any]:
        placement = ("affinity", "nodeSelector", "tolerations", "schedulingGates")
        spec = _as_stored(template["spec"]) or {}
        return {key: value for key, value in spec.items() if key not in placement}

    is_suspended = before.document["spec"]["suspend"].value is True
    return is_suspended and without_placement(before) == without_placement(after)


def _is_elastic(before: Field, after: Field) -> bool:
    spec = after.document["spec"]
    return spec["completionMode"].text == "Indexed" and spec["parallelism"].value == after.value


#: Whether a field that differs may be updated all the same. `immutable.json` describes each.
_EXCEPTIONS: dict[str | None, Callable[[Field, Field], bool]] = {
    None: lambda before, after: False,
    "once set": lambda before, after: not (before and after),
    "headless": _may_change_address,
    "load balancer": lambda before, after: _service_types(before, after) != {"LoadBalancer"},
    "grows": _is_no_smaller,
    "if immutable": lambda before, after: before.document["immutable"].value is not True,
    "unless indexed": _is_elastic,
    "unless suspended": _is_rescheduled,
}
