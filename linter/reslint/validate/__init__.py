"""What the API server would refuse: an object itself, or the pods that are made from it.

`refusals` below is the way in. `shapes.py` walks an object along Kubernetes' schemas. On the way
it applies `validation.json` to single values (`syntax.py`), and `checks/` to fields that must
agree. `updates.py` stands apart: it compares an object with its earlier self.
"""

from collections.abc import Iterator, Sequence

from reslint.read.document import Document, Field, FieldPath, format_path
from reslint.read.stray_keys import shown_key, without_stray_key
from reslint.record import Record, replace
from reslint.validate import scalars
from reslint.validate.apis import BUILT_IN_GROUPS, is_misspelt_group, not_served
from reslint.validate.checks.pods import pod_faults
from reslint.validate.faults import Fault, Stage, under
from reslint.validate.names import built_in_name_faults, custom_name_faults
from reslint.validate.schemas import OBJECT_META, POD_SPEC, Schemas, schemas_of
from reslint.validate.shapes import checker
from reslint.wording import shortened

_CUSTOM_WORKLOADS = {("argoproj.io", "Rollout"), ("apps.openshift.io", "DeploymentConfig")}


class Refusal(Record):
    """A field for which the API server rejects an object, in words for the user."""

    at: Field
    message: str
    hint: str


def is_built_in(document: Document) -> bool:
    """Whether the object's group is one of Kubernetes' own."""
    return document.group in BUILT_IN_GROUPS


def refusals(document: Document, version: str) -> Iterator[Refusal]:
    """One refusal for each cause, on a version from `config.versions.shipped_versions()`."""
    schemas = schemas_of(version)
    definition = schemas.name_of(document.api_version, document.kind)
    if definition:
        found = _built_in_faults(document, schemas, definition)
    else:
        found = _api_faults(document, schemas) or _custom_faults(document, schemas)
    if (document.group, document.kind) in _CUSTOM_WORKLOADS:
        found += _custom_pod_faults(document, schemas)
    every = _worded(document, found)
    if every and _gets_images_later(document):
        every = [refusal for refusal in every if refusal.at.path[-1:] != ("image",)]
    return iter(every)


def _built_in_faults(document: Document, schemas: Schemas, definition: str) -> list[Fault]:
    faults = _checked(schemas, definition, document.data)
    if not any(map(_hides_the_name, faults)):
        faults += built_in_name_faults(document, schemas.minor)
    return faults


def _hides_the_name(fault: Fault) -> bool:
    if fault.path[:1] == ("metadata",):
        return len(fault.path) <= 2 and fault.stage <= Stage.SHAPE
    return len(fault.path) == 1 and fault.stage is Stage.UNKNOWN_FIELD


def _api_faults(document: Document, schemas: Schemas) -> list[Fault]:
    for key in ("apiVersion", "kind"):
        if document[key] and (found := scalars.string(document[key].value)):
            return under(found, key)
    if (
        not document.kind
        or is_built_in(document)
        or is_misspelt_group(schemas, document.group, document.kind)
    ):
        return [not_served(schemas, document.api_version, document.kind, document.may_fall_back)]
    return []


def _custom_faults(document: Document, schemas: Schemas) -> list[Fault]:
    metadata = document.data.get("metadata")
    is_local = "." not in document.group  # No server has such a group: it is some program's file.
    if is_local or (metadata is None and "spec" not in document.data):
        return []
    found = _checked(schemas, OBJECT_META, {} if metadata is None else metadata)
    faults = under(found, "metadata")
    if not any(map(_hides_the_name, faults)):
        faults += custom_name_faults(document)
    return faults


def _custom_pod_faults(document: Document, schemas: Schemas) -> list[Fault]:
    template = document["spec"]["template"]
    if not template or document["spec"]["workloadRef"]:
        return []
    labels = set(template["metadata"]["labels"].labels)
    if document.kind == "Rollout":
        labels.add("rollouts-pod-template-hash")
    spec = template["spec"].value if template["spec"] else {}
    faults = _checked(schemas, POD_SPEC, spec)
    if all(fault.stage > Stage.SHAPE for fault in faults):
        faults += pod_faults(spec, labels, schemas.minor)
    return [replace(fault.under("spec", "template", "spec"), stage=Stage.POD) for fault in faults]


def _gets_images_later(document: Document) -> bool:
    """OpenShift's triggers fill in an image that is absent or blank."""
    annotated = document["metadata"]["annotations"]["image.openshift.io/triggers"]
    is_config = document.kind == "DeploymentConfig"
    return bool(annotated or (is_config and document["spec"]["triggers"]))


def _checked(schemas: Schemas, definition: str, value: object) -> list[Fault]:
    if not (faults := checker(schemas, definition)(value)):
        return []
    from reslint.validate.unknown import explain

    return [
        explain(schemas, definition, fault.path)
        if fault.stage is Stage.UNKNOWN_FIELD and not fault.text
        else fault
        for fault in faults
    ]


def _worded(document: Document, faults: Sequence[Fault]) -> list[Refusal]:
    by_path: dict[FieldPath, Refusal] = {}
    for fault in faults:
        at = document.root.follow(fault.path)
        if fault.is_about_the_key:
            at = without_stray_key(at)
        refused = "its pods" if fault.stage is Stage.POD else "it"
        message = f"the API server will refuse {refused}: {_short_name(at)} {fault.text}"
        by_path.setdefault(at.path, Refusal(at, message, fault.hint))
    return list(by_path.values())


def _short_name(at: Field) -> str:
    """The last two keys, which tell a field apart; the finding has the whole path."""
    path = (*at.path[:-1], shown_key(at)) if at.path else ()
    keys = [index for index, step in enumerate(path) if isinstance(step, str)]
    tail = path[keys[-2:][0] :] if keys else path
    return format_path(tuple(shortened(s) if isinstance(s, str) else s for s in tail))
