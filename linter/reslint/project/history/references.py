"""The objects that pods, routes and webhooks name, and cannot do without."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from reslint.model.kube.references import Reference, Unresolved, naming_fields
from reslint.model.release import Release
from reslint.model.services.entry_points import ACTION_PORT
from reslint.model.workloads.workload import Workload
from reslint.read.document import CLUSTER_WIDE_KINDS, Document


def pod_references(workload: Workload) -> list[Reference]:
    """Return what must exist for a new pod to start."""
    named = naming_fields(workload.pod.fields.spec)
    return [Reference(kind, workload.namespace, at.text, at) for kind, at in named if at.text]


def router_references(whole: Release) -> dict[Document, list[Reference]]:
    """Return the Services that Ingresses, routes and webhooks that fail closed send requests to."""
    found = defaultdict(list)
    for entry_point in whole.entry_points:
        for backend in entry_point.backends if entry_point.kind != "Service" else ():
            is_service = backend.at["kind"].text in ("", "Service") and not backend.at["resource"]
            if is_service and backend.port != ACTION_PORT:
                reference = Reference("Service", backend.namespace, backend.name, backend.at)
                found[entry_point.document].append(reference)
    for at in (hook.service for hook in whole.webhooks if hook.service and not hook.fails_open):
        found[at.document].append(Reference("Service", at["namespace"].text, at["name"].text, at))
    return dict(found)


def find_referenced(reference: Reference, release: Release) -> Document | None:
    """Return the object, or the custom resource for which an operator makes it."""
    kind, namespace, name, _ = reference
    if kind == "Service":
        service = release.services.find(namespace, name)
        return service.document if service else None
    found = release.inventory.find(kind, None if kind in CLUSTER_WIDE_KINDS else namespace, name)
    if found or kind != "Secret":
        return found
    return release.of_cluster(_secret_makers).get((namespace, name))


def unresolved(references: Iterable[Reference], release: Release) -> Iterator[Unresolved]:
    """Yield those to an object that the manifests lack, or to a key that it lacks."""
    for reference in references:
        if not (found := find_referenced(reference, release)):
            yield Unresolved(reference)
        elif found.kind in ("ConfigMap", "Secret") and not found.unknown:
            yield from _absent_keys(reference, found)


def _absent_keys(reference: Reference, found: Document) -> Iterator[Unresolved]:
    """An object without any key is there for a controller or a Job to fill."""
    keys = {
        key for data in ("data", "stringData", "binaryData") for key, _ in found[data].entries()
    }
    source = reference.at.document.root.follow(reference.at.path[:-1])
    for at in (source["key"], *(item["key"] for item in source["items"])):
        if keys and at.text and at.text not in keys and not at.is_stand_in:
            yield Unresolved(reference._replace(at=at), f"key {at.text}")


def _secret_makers(whole: Release) -> dict[tuple[str, str], Document]:
    """Such as an ExternalSecret, a SealedSecret, a VaultStaticSecret or a Certificate."""
    makers = {}
    for document in (*whole.inventory.own, *whole.inventory.given):
        if "." in document.group and ("Secret" in document.kind or document.kind == "Certificate"):
            spec = document["spec"]
            name = spec["secretName"] or spec["target"]["name"] or spec["destination"]["name"]
            makers[whole.namespace_of(document), name.text or document.name] = document
    return makers
