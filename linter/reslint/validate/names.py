"""An object's name and namespace. Each kind has its own idea of a valid name."""

from collections.abc import Sequence

from reslint.read.document import Document
from reslint.validate.faults import FACTS, Fault, ValueCheck, missing, under
from reslint.validate.syntax import FORMATS, dns_label, dns_name, path_segment, service_name

_SERVICE_NAMES_RELAXED_IN = 36
_NAMES = {kind: FORMATS[name] for name, kinds in FACTS["names"].items() for kind in kinds}


def built_in_name_faults(document: Document, minor: int) -> Sequence[Fault]:
    kind = document.kind
    # The server names a LimitRange itself if need be, and stores none of the others.
    if kind.endswith(("Review", "List")) or (kind == "LimitRange" and not document.name):
        return ()
    if kind == "Service":
        check = dns_label if minor >= _SERVICE_NAMES_RELAXED_IN else service_name
    else:
        check = _NAMES.get(kind, path_segment)
    faults = _name_faults(document, check)
    if kind in FACTS["namespaced"] and (found := dns_label(document.namespace)):
        return [*faults, *under(found, "metadata", "namespace")]
    return faults


def custom_name_faults(document: Document) -> Sequence[Fault]:
    # OpenShift's own servers have names such as `web:latest` and `system:admin`.
    is_openshift = document.group.endswith(".openshift.io")
    return _name_faults(document, path_segment if is_openshift else dns_name)


def _name_faults(document: Document, check: ValueCheck) -> Sequence[Fault]:
    metadata = document.data.get("metadata") or {}
    if name := metadata.get("name"):
        return under(check(name), "metadata", "name")
    return () if metadata.get("generateName") else [missing("metadata", "name")]
