"""What the LimitRanger admission plugin refuses in a pod and its PersistentVolumeClaims."""

from collections.abc import Iterator, Mapping, Sequence

from reslint.model.kube.limit_range import LimitRanges
from reslint.model.kube.pod import Pod
from reslint.model.kube.quantity import UNIT, format_quantity
from reslint.model.kube.resources import Container, read_amounts, totals
from reslint.model.workloads.pvcs import Claim
from reslint.model.workloads.workload import Unsupported
from reslint.read.document import Document, Field
from reslint.record import replace


def limit_range_refusal(
    pod: Pod, claims: Sequence[Claim], ranges: LimitRanges
) -> Unsupported | None:
    """`claims` are those that have yet to be created."""
    items = [item for document in ranges.strictest for item in document["spec"]["limits"]]
    for what, refusals in (
        ("its pods", _pod_refusals(pod, items)),
        ("a PersistentVolumeClaim that its pods need", _claim_refusals(claims, items)),
    ):
        if first := next(refusals, None):
            return replace(first, message=f"the API server will refuse {what}: {first.message}")
    return None


def _claim_refusals(claims: Sequence[Claim], items: Sequence[Field]) -> Iterator[Unsupported]:
    for item in (entry for entry in items if entry["type"].text == "PersistentVolumeClaim"):
        least, most = (read_amounts(item[end]).get("storage") for end in ("min", "max"))
        for claim in claims:
            size = read_amounts(claim.spec["resources"]["requests"]).get("storage")
            if size is None or size.value is None:
                continue
            cause = f"{claim.name} requests {size}, and LimitRange {item.document.name}"
            hint = "Change requests.storage, or the LimitRange."
            if least and size.value < (least.value or 0):
                yield Unsupported(size.at, f"{cause} asks for {least} or more", hint)
            if most and most.value is not None and size.value > most.value:
                yield Unsupported(size.at, f"{cause} allows {most} at most", hint)


def _pod_refusals(pod: Pod, items: Sequence[Field]) -> Iterator[Unsupported]:
    for item in items:
        if item["type"].text == "Pod":
            asked = _less_overhead(pod.requests, pod), _less_overhead(pod.limits, pod)
            yield from _out_of_bounds("the pod", *asked, item, pod.fields.spec)
        elif item["type"].text == "Container":
            for container in pod.containers:
                who = f"container {container.name}"
                asked = totals(container.requests), totals(container.limits)
                yield from _above_the_default(container, item.document)
                yield from _out_of_bounds(who, *asked, item, container.resources_at)


def _less_overhead(amounts: Mapping[str, int], pod: Pod) -> dict[str, int]:
    return {name: amount - pod.overhead.get(name, 0) for name, amount in amounts.items()}


def _above_the_default(container: Container, limit_range: Document) -> Iterator[Unsupported]:
    for name, limit in container.limits.items():
        request = container.requests[name]
        if limit.at.document is limit_range and (request.value or 0) > (limit.value or 0):
            message = (
                f"container {container.name} requests {request} of {name}, above the limit of"
                f" {limit} that LimitRange {limit_range.name} gives it"
            )
            yield Unsupported(request.at, message, f"Set limits.{name} to {request} or more.")


def _out_of_bounds(
    who: str, requests: Mapping[str, int], limits: Mapping[str, int], item: Field, at: Field
) -> Iterator[Unsupported]:
    def refusal(section: str, name: str, fault: str) -> Unsupported:
        amount = (limits if section == "limits" else requests).get(name)
        what = f"{name} {section.removesuffix('s')}"
        has = f"a {what} of {format_quantity(name, amount)}" if amount else f"no {what}"
        message = f"{who} has {has}, and LimitRange {item.document.name} {fault}"
        hint = f"Change {section}.{name}, or the LimitRange."
        return Unsupported(at[section][name], message, hint)

    for name, least in read_amounts(item["min"]).items():
        if requests.get(name, 0) < (least.value or 0):
            yield refusal("requests", name, f"asks for {least} or more")
    for name, most in read_amounts(item["max"]).items():
        if most.value is not None and limits.get(name, most.value + 1) > most.value:
            yield refusal("limits", name, f"allows {most} at most")
    for name, ratio in read_amounts(item["maxLimitRequestRatio"]).items():
        limit, request = limits.get(name), requests.get(name, 0)
        if ratio.value and (not limit or limit * UNIT > ratio.value * request):
            yield refusal("limits", name, f"allows {ratio} times the request at most")
