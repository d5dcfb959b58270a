"""Whether a Gateway takes a route, and whether the route may reach into another namespace."""

from collections.abc import Iterator
from typing import NamedTuple

from reslint.model.kube.inventory import NAMESPACE_NAME, Inventory
from reslint.read.document import Document, Field
from reslint.selector import read_selector


class Attachment(NamedTuple):
    """One of a route's `parentRefs`."""

    at: Field
    #: None where the manifests do not have it, and for a parent that is no Gateway.
    gateway: Document | None
    #: Those that it names.
    listeners: tuple[Field, ...] = ()
    #: Why none of them takes the route; empty if one may.
    refusal: str = ""


def attachments(route: Document, inventory: Inventory) -> Iterator[Attachment]:
    namespace = inventory.namespace_of(route)
    for at in route["spec"]["parentRefs"]:
        home = at["namespace"].text or namespace
        gateway = inventory.find("Gateway", home, at["name"].text)
        is_gateway = at["kind"].text in ("", "Gateway") and at["group"].text in ("", route.group)
        if not (is_gateway and gateway and gateway.group == route.group):
            yield Attachment(at, None)
            continue
        listeners = tuple(
            listener
            for listener in gateway["spec"]["listeners"]
            if at["sectionName"].text in ("", listener["name"].text)
            and at["port"].value in (None, listener["port"].value)
        )
        refusals = [_refusal(listener, route, inventory) for listener in listeners]
        refusal = min(refusals, key=bool, default="no listener has that sectionName and port")
        yield Attachment(at, gateway, listeners, refusal)


def is_granted(route: Document, namespace: str, service: str, inventory: Inventory) -> bool:
    """Whether a ReferenceGrant in a Service's namespace lets the route send requests to it."""
    source = route.group, route.kind, inventory.namespace_of(route)
    return any(
        source in ((at["group"].text, at["kind"].text, at["namespace"].text) for at in spec["from"])
        and any(
            (at["group"].text, at["kind"].text) == ("", "Service")
            and at["name"].text in ("", service)
            for at in spec["to"]
        )
        for spec in (grant["spec"] for grant in inventory.in_namespace("ReferenceGrant", namespace))
    )


def _refusal(listener: Field, route: Document, inventory: Inventory) -> str:
    name, allowed = f"listener {listener['name'].text}", listener["allowedRoutes"]
    namespace = inventory.namespace_of(route)
    if not _allows_namespace(allowed["namespaces"], namespace, inventory):
        return f"allowedRoutes of {name} leaves out namespace {namespace}"
    kinds = [at["kind"].text for at in allowed["kinds"]]
    if kinds and route.kind not in kinds:
        return f"allowedRoutes of {name} leaves out the kind {route.kind}"
    own, hosts = listener["hostname"].text, route["spec"]["hostnames"].texts
    if own and hosts and not any(_covers(own, host) or _covers(host, own) for host in hosts):
        return f"{name} is only for {own}"
    return ""


def _allows_namespace(allowed: Field, namespace: str, inventory: Inventory) -> bool:
    if allowed["from"].text in ("", "Same"):
        return namespace == inventory.namespace_of(allowed.document)
    selector = read_selector(allowed["selector"]) if allowed["from"].text == "Selector" else None
    if selector is None:
        return True
    unmet = selector.unmet(inventory.namespace_labels(namespace))
    # Of a Namespace that is not in the manifests, only the name is known.
    is_known = inventory.find("Namespace", None, namespace) is not None
    return not any(is_known or wanted.key == NAMESPACE_NAME for wanted in unmet)


def _covers(pattern: str, host: str) -> bool:
    return pattern == host or (pattern.startswith("*.") and host.endswith(pattern[1:]))
