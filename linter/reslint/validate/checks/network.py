"""Services, Ingresses and NetworkPolicies."""

from reslint.validate.checks.registry import CHECKS, checks, exactly_one
from reslint.validate.faults import Fault, Faults, Struct, forbidden, missing, repeats

_BALANCER_ONLY = ("allocateLoadBalancerNodePorts", "loadBalancerClass", "loadBalancerSourceRanges")

CHECKS["IngressBackend"] = exactly_one("service", "resource")


@checks("ServiceSpec")
def _service(spec: Struct, _minor: int) -> Faults:
    kind = spec.get("type") or "ClusterIP"
    is_headless = "None" in (spec.get("clusterIP"), *(spec.get("clusterIPs") or ()))
    is_exposed = kind in ("NodePort", "LoadBalancer")
    if kind == "ExternalName":
        if not spec.get("externalName"):
            yield missing("externalName", when="with type ExternalName")
    elif is_headless and is_exposed:
        yield Fault(("clusterIP",), f"cannot be None with type {kind}", "Remove clusterIP.")
    elif not is_headless and not spec.get("ports"):
        yield missing("ports", when="unless clusterIP is None")
    if kind != "LoadBalancer":
        for key in _BALANCER_ONLY:
            if key in spec and spec[key] not in (None, []):
                yield forbidden(key, when="without type LoadBalancer")
    if spec.get("externalTrafficPolicy") and not is_exposed and not spec.get("externalIPs"):
        yield forbidden("externalTrafficPolicy", when=f"with type {kind}")
    yield from _service_ports(spec, kind)


def _service_ports(spec: Struct, kind: str) -> Faults:
    ports, taken = spec.get("ports") or (), set()
    for index, port in enumerate(ports):
        if len(ports) > 1 and not port.get("name"):
            yield missing("ports", index, "name", when="when there are several ports")
        if kind == "ClusterIP" and port.get("nodePort"):
            yield forbidden("ports", index, "nodePort", when="with type ClusterIP")
        for key in ("port", "nodePort"):
            use = (key, port.get(key), port.get("protocol") or "TCP")
            if port.get(key) and use in taken:
                yield Fault(("ports", index, key), "is used twice", "Choose another number.")
            taken.add(use)
    yield from repeats(spec, "ports", "name")


@checks("IngressSpec")
def _ingress(spec: Struct, _minor: int) -> Faults:
    if not spec.get("rules") and spec.get("defaultBackend") is None:
        yield missing("rules", when="without a defaultBackend")


@checks("HTTPIngressPath")
def _ingress_path(path: Struct, _minor: int) -> Faults:
    text = path.get("path") or ""
    if not text.startswith("/") and (text or path["pathType"] != "ImplementationSpecific"):
        yield Fault(("path",), "must start with /", "Write an absolute path.")


@checks("IngressServiceBackend")
def _ingress_service(service: Struct, _minor: int) -> Faults:
    port = service.get("port") or {}
    if bool(port.get("name")) == bool(port.get("number")):
        yield Fault(("port",), "needs either a name or a number", "Set exactly one of the two.")


@checks("NetworkPolicyPeer")
def _peer(peer: Struct, _minor: int) -> Faults:
    selects = peer.get("podSelector") is not None or peer.get("namespaceSelector") is not None
    if not selects and not peer.get("ipBlock"):
        yield Fault((), "needs a podSelector, namespaceSelector or ipBlock", "Set one of them.")
    elif selects and peer.get("ipBlock"):
        yield Fault(("ipBlock",), "is not allowed beside a selector", "Make it an item of its own.")
