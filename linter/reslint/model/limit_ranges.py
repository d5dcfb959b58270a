"""What a namespace's LimitRanges hold against a pod, once their defaults are applied."""

from collections.abc import Iterator, Mapping, Sequence

from reslint.model.pod import Pod
from reslint.model.quantity import UNIT, format_quantity
from reslint.model.resources import Container, read_amounts, totals
from reslint.model.workload import Doubt
from reslint.read.document import Document, Field


def limit_range_refusals(pod: Pod, limit_ranges: Sequence[Document]) -> Iterator[Doubt]:
    for document in limit_ranges:
        for item in document["spec"]["limits"]:
            if item["type"].text == "Pod":
                yield from _out_of_bounds(
                    "the pod", pod.requests, pod.limits, item, pod.fields.spec
                )
            elif item["type"].text == "Container":
                for one in pod.containers:
                    asked = totals(one.requests), totals(one.limits)
                    yield from _above_the_default(one, document)
                    yield from _out_of_bounds(
                        f"container {one.name}", *asked, item, one.resources_at
                    )


def _above_the_default(container: Container, limit_range: Document) -> Iterator[Doubt]:
    for name, limit in container.limits.items():
        request = container.requests[name]
        if limit.at.document is limit_range and (request.value or 0) > (limit.value or 0):
            message = (
                f"container {container.name} requests {request} of {name}, above the limit of"
                f" {limit} that LimitRange {limit_range.name} gives it"
            )
            yield Doubt(request.at, message, f"Set limits.{name} to {request} or more.")


def _out_of_bounds(
    who: str, requests: Mapping[str, int], limits: Mapping[str, int], item: Field, at: Field
) -> Iterator[Doubt]:
    def refusal(section: str, name: str, fault: str) -> Doubt:
        amount = (limits if section == "limits" else requests).get(name)
        has = (
            f"a {name} {section[:-1]} of {format_quantity(name, amount)}"
            if amount
            else f"no {name} {section[:-1]}"
        )
        message = f"{who} has {has}, and LimitRange {item.document.name} {fault}"
        return Doubt(at[section][name], message, f"Change {section}.{name}, or the LimitRange.")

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
