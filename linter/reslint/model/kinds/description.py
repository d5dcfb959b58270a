"""The language of descriptions: paths, placeholders and conditions, read on one object."""

import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

import reslint_schemas
from reslint.model.kube.inventory import Inventory
from reslint.read.document import Document, Field, FieldPath
from reslint.record import Record, replace
from reslint.selector import Selector

#: A shipped kind or one of the config's `kinds`, or a part of one. See kind.schema.json.
Description = Mapping[str, Any]
Paths = str | Sequence[str]

_POD_KEYS = ("template", "pod", "replicas", "components", "cases")
_STEP = re.compile(r"\[([^\]]+)\]|([^.\[\]]+)")
_PLACEHOLDER = r"\{([^{}|\s]+)(?:\|([^{}]*))?\}"


class DescribedObject(Record):
    """An object, and the one that its description calls `related`."""

    document: Document
    namespace: str
    related: Document | None = None
    #: For a component: its name, the entry of its `each` list, and its `section`.
    component: str = ""
    item: Field | None = None
    section: Field | None = None

    def at(self, paths: Paths | None) -> Field:
        """The first of these fields that is set, else the first. With no path, an absent one."""
        if paths is None:
            return Field(self.document, ("spec",), None)
        if not isinstance(paths, str):
            fields = [self.at(path) for path in paths]
            return next(filter(None, fields), fields[0])
        path = steps(paths)
        if path[:1] == ("related",):
            return self.related.root.follow(path[1:]) if self.related else self.at(None)
        if path[:1] == ("item",) and self.item is not None:
            return self.item.follow(path[1:])
        if path[:1] == ("section",) and self.section is not None:
            return self.section.follow(path[1:])
        return self.document.root.follow(path)

    def text(self, template: str) -> str:
        """With `{name}`, `{namespace}`, `{a.path}` and `{a.path|a default}` filled in."""
        known = {"name": self.document.name, "namespace": self.namespace}
        known["component"] = self.component
        if self.item is not None:
            template = template.replace("{index}", str(self.item.path[-1]))
        return re.sub(
            _PLACEHOLDER,
            lambda found: known.get(found[1]) or self.at(found[1]).as_written or found[2] or "",
            template,
        )

    def labels(self, templates: Mapping[str, str]) -> dict[str, str]:
        return {key: self.text(value) for key, value in templates.items()}

    def holds(self, when: Description | Sequence[Description] | None) -> bool:
        """All the tests of a mapping; any one mapping of a list."""
        if when is None:
            return True
        if isinstance(when, Mapping):
            return all(passes(self.at(path), test) for path, test in when.items())
        return any(map(self.holds, when))

    def applying(self, entries: Sequence[Description]) -> list[Description]:
        return [entry for entry in entries if self.holds(entry.get("when"))]

    def instances(
        self, entries: Sequence[Description]
    ) -> Iterator[tuple["DescribedObject", Description]]:
        """The entries that apply, once for `each` item, with this object as each one reads it."""
        for entry in entries:
            for item in self.at(entry["each"]) if "each" in entry else [self.item]:
                bound = replace(self, item=item)
                if "section" in entry:
                    bound = replace(bound, section=bound.at(entry["section"]))
                if bound.holds(entry.get("when")):
                    yield bound, entry

    def sets_of_pods(
        self, description: Description
    ) -> Iterator[tuple["DescribedObject", Description]]:
        """One flat description for each set of pods that this object runs, and what reads it."""
        if runs_pods(description) and self.holds(description.get("when")):
            if "components" not in description:
                yield self, self._with_cases(description, description)
            for unnamed, component in self.instances(description.get("components", ())):
                bound = replace(unnamed, component=unnamed.text(component["name"]))
                shared = bound._with_cases(description, description)
                yield bound, bound._with_cases(_overlaid(shared, component), component)

    def _with_cases(self, base: Description, owner: Description) -> Description:
        for case in self.applying(owner.get("cases", ())):
            base = _overlaid(base, case)
        return base


@cache
def shipped_kinds(group: str) -> Sequence[Description]:
    """The descriptions of an operator's kinds. Each group's file is read when it is first met."""
    if group not in reslint_schemas.load("operators/index"):
        return ()
    operator = reslint_schemas.load(f"operators/{group}")
    shared = {"group": group, **operator.get("shared", {})}
    return [
        {**_overlaid(shared, kind), "cases": [*shared["cases"], *kind.get("cases", ())]}
        if "cases" in shared
        else _overlaid(shared, kind)
        for kind in operator["kinds"]
    ]


def runs_pods(description: Description) -> bool:
    return any(key in description for key in _POD_KEYS)


def find_related(
    document: Document, description: Description, inventory: Inventory
) -> Document | None:
    wanted = description.get("related")
    if wanted is None:
        return None
    described = DescribedObject(document, inventory.namespace_of(document))
    kind = described.text(wanted["kind"])
    if "name" in wanted:
        return inventory.find(kind, described.namespace, described.text(wanted["name"]))
    selector = Selector.of(described.labels(wanted.get("labels", {})))
    candidates = inventory.in_namespace(kind, described.namespace)
    if wanted.get("in_any_namespace"):
        candidates = inventory.of_kind(kind, document.group)
    return next((d for d in candidates if selector.matches(d["metadata"]["labels"].labels)), None)


def passes(field: Field, test: Any) -> bool:
    if not isinstance(test, Mapping):
        return field.as_written == Field(field.document, (), test).as_written
    is_set = field.value not in (None, "", [], {})
    return (
        test.get("set", is_set) == is_set
        and test.get("written", bool(field)) == bool(field)
        and ("like" not in test or any(fnmatchcase(field.as_written, p) for p in test["like"]))
        and ("not" not in test or not passes(field, test["not"]))
        and ("contains" not in test or test["contains"] in field.texts)
        and ("lacks" not in test or test["lacks"] not in field.texts)
        and ("at_least" not in test or (field.integer or 0) >= test["at_least"])
    )


@cache
def steps(path: str) -> FieldPath:
    """`metadata.labels[a.b/c]`: brackets hold a key that has dots, or the index of an item."""
    return tuple(
        int(quoted) if re.fullmatch("[0-9]{1,9}", quoted) else quoted or plain
        for quoted, plain in _STEP.findall(path)
    )


def _overlaid(base: Description, more: Description) -> Description:
    """Mappings are merged key by key, and `exempt` adds up. Anything else is replaced."""
    merged = {**base, **more}
    for key, value in more.items():
        if isinstance(value, Mapping) and isinstance(base.get(key), Mapping):
            merged[key] = {**base[key], **value}
    merged["exempt"] = [*base.get("exempt", ()), *more.get("exempt", ())]
    return merged
