"""The calls to Services that lead to no pods: removed, misspelt, or without a selector."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import product

from reslint.errors import Location
from reslint.model.calls.call import Call
from reslint.model.calls.graph import read_calls
from reslint.model.kube.references import Reference, Unresolved
from reslint.model.release import Release
from reslint.model.services.index import Services
from reslint.model.services.service import Service, ServicePods
from reslint.model.workloads.workload import Workload
from reslint.read.addresses import addresses_in, labels_in
from reslint.read.document import Document
from reslint.record import replace

#: A Service's namespace and name.
ServiceKey = tuple[str, str]
_DEFAULT_PORTS = {"http": 80, "ws": 80, "https": 443, "wss": 443}


class _WithStandIns(Services):
    def __init__(self, services: Services, stand_ins: Mapping[ServiceKey, Service]) -> None:
        vars(self).update(vars(services))
        self._by_name = {**self._by_name, **stand_ins}


def calls_to_removed(
    needs: Mapping[Workload, Sequence[ServiceKey]], whole: Release
) -> Iterator[tuple[Workload, Reference]]:
    """`needs` has each Service that a workload needed, and that is gone or has lost a port."""
    callers = {key: caller for caller, keys in needs.items() for key in keys}
    for caller, key, call in _calls_to_stand_ins(list(needs), callers, whole):
        if key in needs[caller] and (call.required or not call.declared):
            yield caller, Reference("Service", *key, call.at)


def calls_led_nowhere(
    caller: Workload, dropped: Sequence[ServiceKey], new_words: Collection[str], whole: Release
) -> Iterator[Unresolved]:
    """Yield the calls to Services that the manifests lack, by a caller that has `dropped` needs.

    Such a host has one of `new_words` for its name or its namespace, or has lost its namespace.
    """
    names = {name for _, name in dropped}
    namespaces = {caller.namespace, *(namespace for namespace, _ in dropped)}
    keys = {*product(namespaces, new_words), *product([caller.namespace, *new_words], names)}
    absent = [key for key in keys.difference(dropped) if not whole.services.find(*key)]
    if not absent:
        return
    from difflib import get_close_matches

    formers = {"/".join(key): key for key in dropped}
    for _, key, call in _calls_to_stand_ins([caller], dict.fromkeys(absent, caller), whole):
        if key in absent and call.required and not call.declared:
            (former,) = get_close_matches("/".join(key), formers, n=1, cutoff=0)
            namespace, name = formers[former]
            if namespace == key[0]:
                yield Unresolved(Reference("Service", *key, call.at), former=name)
            else:
                reference = Reference("Service", key[0], "/".join(key), call.at)
                yield Unresolved(reference, former=former)


def words_in(documents: Iterable[Document]) -> set[str]:
    """Return all that may be a label of a host name."""
    texts = (f"{document.data.get('spec')} {document.data.get('data')}" for document in documents)
    return labels_in(" ".join(texts).replace("\\n", " ")) - {"localhost"}


def needs_without_selector(whole: Release) -> dict[Workload, list[ServiceKey]]:
    """Return the Services that each workload needs and that select nothing, as an ExternalName."""
    running = [workload for workload in whole.workloads if workload.keeps_running]
    keys = [(s.namespace, s.name) for s in whole.services if not s.selector]
    found = defaultdict(list)
    if running and keys:
        pods = dict.fromkeys(keys, running[0])
        for caller, key, call in _calls_to_stand_ins(running, pods, whole):
            if call.required:
                found[caller].append(key)
    return dict(found)


def ports_called(call: Reference) -> set[str]:
    """Return the ports that a field names for a Service, if only by a URL's scheme."""
    addresses = addresses_in(call.at.text, {call.name})
    ports = (a.port or _DEFAULT_PORTS.get("".join(a.keys[-1:])) for a in addresses)
    return {str(port) for port in ports if port}


def _calls_to_stand_ins(
    callers: Sequence[Workload], pods: Mapping[ServiceKey, Workload], whole: Release
) -> Iterator[tuple[Workload, ServiceKey, Call]]:
    """Each Service stands in with a copy of some pods, so that calls are inferred as always."""
    nowhere = Document({}, "", lambda _: Location(""))
    stand_ins = {
        key: Service(nowhere, *key, {}, ServicePods((replace(workload),)), is_headless=True)
        for key, workload in pods.items()
    }
    services = _WithStandIns(whole.services, stand_ins)
    for caller, calls in read_calls(callers, services, (), whole.inventory, whole.kinds).items():
        for call in calls:
            key = call.service.namespace, call.service.name
            # The name of a Secret or of a store gives a call away only while that store exists.
            is_only_implied = call.at.path[-1:] in (("name",), ("secretName",))
            if key in stand_ins and not is_only_implied:
                yield caller, key, call
