"""Label selectors, and an index that answers them without visiting every object."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Generic, NamedTuple, TypeVar

from reslint.read.document import Field
from reslint.record import Record

Labels = Mapping[str, str]
T = TypeVar("T")

_INTEGER = r"[+-]?[0-9]{1,19}"


class Requirement(NamedTuple):
    """One of a selector's `matchExpressions`, or one of its `matchLabels`."""

    key: str
    operator: str
    values: tuple[str, ...] = ()

    def matches(self, labels: Labels) -> bool:
        value = labels.get(self.key)
        if self.operator == "In":
            return value in self.values
        if self.operator == "NotIn":
            return value not in self.values
        if self.operator == "Exists":
            return value is not None
        if self.operator == "DoesNotExist":
            return value is None
        if self.operator in ("Gt", "Lt") and value is not None and len(self.values) == 1:
            if not (re.fullmatch(_INTEGER, value) and re.fullmatch(_INTEGER, self.values[0])):
                return False
            difference = int(value) - int(self.values[0])
            return difference > 0 if self.operator == "Gt" else difference < 0
        return False

    def __str__(self) -> str:
        if self.operator in ("Exists", "DoesNotExist"):
            return self.key if self.operator == "Exists" else f"!{self.key}"
        if len(self.values) == 1:
            sign = {"In": "=", "NotIn": "!=", "Gt": ">", "Lt": "<"}.get(self.operator, " ? ")
            return f"{self.key}{sign}{self.values[0]}"
        return f"{self.key} {self.operator.lower()} ({', '.join(self.values)})"


class Selector(Record):
    """A label selector. With no requirement it matches everything; an absent one is None."""

    requirements: tuple[Requirement, ...] = ()

    @classmethod
    def of(cls, labels: Labels) -> "Selector":
        return cls(tuple([Requirement(key, "In", (value,)) for key, value in labels.items()]))

    def matches(self, labels: Labels) -> bool:
        return all(requirement.matches(labels) for requirement in self.requirements)

    def unmet(self, labels: Labels) -> list[Requirement]:
        return [wanted for wanted in self.requirements if not wanted.matches(labels)]

    def narrowed(self, keys: Iterable[str], labels: Labels, operator: str = "In") -> "Selector":
        """With `matchLabelKeys` merged in. A key that the pod lacks is skipped."""
        added = [Requirement(key, operator, (labels[key],)) for key in keys if key in labels]
        return Selector((*self.requirements, *added)) if added else self

    def __str__(self) -> str:
        return ", ".join(map(str, self.requirements)) or "{}"


def read_requirements(expressions: Field) -> tuple[Requirement, ...]:
    return tuple(
        Requirement(item["key"].text, item["operator"].text, item["values"].texts)
        for item in expressions
    )


def read_selector(field: Field) -> Selector | None:
    """Return the label selector at a field; None if it is absent."""
    if type(field.value) is not dict:
        return None
    selector = Selector.of(field["matchLabels"].labels)
    if field.value.get("matchExpressions"):
        return Selector(selector.requirements + read_requirements(field["matchExpressions"]))
    return selector


class LabelIndex(Generic[T]):
    """Items by their labels. A selector visits only the items of its rarest requirement."""

    def __init__(self) -> None:
        self._items: list[tuple[Labels, T]] = []
        self._by_value: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._by_key: dict[str, list[int]] = defaultdict(list)
        self._answers: dict[Selector, tuple[T, ...]] = {}

    def add(self, labels: Labels, item: T) -> None:
        position = len(self._items)
        self._items.append((labels, item))
        self._answers.clear()
        for pair in labels.items():
            self._by_value[pair].append(position)
            self._by_key[pair[0]].append(position)

    def select(self, selector: Selector) -> tuple[T, ...]:
        """The matching items, in the order in which they were added."""
        answer = self._answers.get(selector)
        if answer is None:
            candidates = (self._items[position] for position in self._candidates(selector))
            answer = tuple([item for labels, item in candidates if selector.matches(labels)])
            self._answers[selector] = answer
        return answer

    def _candidates(self, selector: Selector) -> Iterable[int]:
        by_requirement = []
        for key, operator, values in selector.requirements:
            if operator == "In":
                by_requirement.append([self._by_value.get((key, v), []) for v in set(values)])
            elif operator == "Exists":
                by_requirement.append([self._by_key.get(key, [])])
        if not by_requirement:
            return range(len(self._items))
        rarest = min(by_requirement, key=lambda groups: sum(map(len, groups)))
        return sorted(position for group in rarest for position in group)


class SelectorIndex(Generic[T]):
    """Items by the labels that each one selects, as a Service does. No labels select nothing."""

    def __init__(self, items: Iterable[tuple[Labels, T]]) -> None:
        self._items = [(selected, item) for selected, item in items if selected]
        uses = Counter(pair for selected, _ in self._items for pair in selected.items())
        self._by_rarest: dict[tuple[str, str], list[int]] = defaultdict(list)
        for position, (selected, _) in enumerate(self._items):
            self._by_rarest[min(selected.items(), key=uses.__getitem__)].append(position)

    def selecting(self, labels: Labels) -> list[T]:
        """The items that select these labels, in the order given."""
        positions = sorted(n for pair in labels.items() for n in self._by_rarest.get(pair, ()))
        candidates = (self._items[position] for position in positions)
        return [item for selected, item in candidates if Selector.of(selected).matches(labels)]
