"""A plan, as the settings that a chart or a kustomization should come to render."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from msgspec import Struct, field

from reslint.engine.result import ReportedFinding
from reslint.fix.files.data import items_of, with_value
from reslint.fix.plan.draft import Draft
from reslint.model.release import Release
from reslint.model.workloads.workload import Workload
from reslint.read.data import ABSENT, differences, value_at
from reslint.read.document import Document, FieldPath, format_path

PDB_KIND = "PodDisruptionBudget"
#: The steps of a path that only lead to a setting, and name none.
OUTER_STEPS = ("spec", "template", "jobTemplate", "containers", "initContainers")


class FieldChange(NamedTuple):
    """A scalar, or a whole list, in a rendered object."""

    document: Document
    path: FieldPath
    #: ABSENT if it is to go.
    wanted: Any

    @property
    def present(self) -> Any:
        return value_at(self.document.data, self.path)


class DesiredChange(Struct, eq=False):
    """What the findings about one setting ask for. It is made whole or not at all."""

    findings: list[ReportedFinding] = field(default_factory=list)
    fields: list[FieldChange] = field(default_factory=list)
    #: Each object to add, and the one that it goes beside.
    additions: list[tuple[dict[str, Any], Document]] = field(default_factory=list)
    #: Those of its findings that it can only lessen.
    lasting: set[str] = field(default_factory=set)
    #: The count that its workload has once the whole plan is made.
    replicas: int = 0

    @property
    def key(self) -> str:
        return self.findings[0].fingerprint

    @property
    def workload(self) -> Workload | None:
        return self.findings[0].workload

    def workload_in(self, release: Release) -> Workload | None:
        """Its workload, as a later render has it."""
        return next((own for own in release.workloads if str(own) == str(self.workload)), None)

    @property
    def subject_name(self) -> str:
        return str(self.workload or self.findings[0].object)

    @property
    def pod_labels(self) -> Mapping[str, str]:
        return self.workload.pod.labels if self.workload else {}

    @property
    def is_for_a_pdb(self) -> bool:
        kinds = [*(d["kind"] for d, _ in self.additions), *(f.document.kind for f in self.fields)]
        return PDB_KIND in kinds

    @property
    def is_for_a_count(self) -> bool:
        return any(type(field.wanted) is int for field in self.fields) and not self.is_for_a_pdb

    @property
    def is_for_a_size(self) -> bool:
        return any("resources" in field.path for field in self.fields)


def desired_changes(draft: Draft) -> list[DesiredChange]:
    changes: dict[tuple[Document, FieldPath], DesiredChange] = {}
    floors = {str(w): w.floor for loaded in draft.state.releases for w in loaded.release.workloads}
    for finding, places in draft.applied:
        cut = [(document, _changed_path(document, path)) for document, path in places]
        change = next((changes[place] for place in cut if place in changes), DesiredChange())
        change.findings.append(finding)
        change.replicas = floors.get(str(finding.workload), 0)
        if finding.fingerprint in draft.state.findings:
            change.lasting.add(finding.fingerprint)
        for document, path in cut:
            if (document, path) in changes:
                continue
            changes[document, path], data = change, draft.changed[document].data
            if document not in draft.beside:
                change.fields.append(FieldChange(document, path, value_at(data, path, ABSENT)))
            elif not path:
                change.additions.append((data, draft.beside[document]))
    return [c for c in dict.fromkeys(changes.values()) if c.fields or c.additions]


def field_name(path: FieldPath) -> str:
    """For a message: a pod's field is named from the pod's spec."""
    return format_path(path).rpartition("template.spec.")[2]


def data_with(fields: Iterable[FieldChange]) -> dict[Document, Any]:
    """Return the data of each document once its fields are changed."""
    wanted: dict[Document, Any] = {}
    for document, path, value in fields:
        wanted[document] = with_value(wanted.get(document, document.data), path, value)
    return wanted


def carried_over(written: Any, present: Any, wanted: Any) -> Any:
    """What to write in place of `written`, so that what renders as `present` becomes `wanted`.

    A list keeps its items as they are written, since templates and patches may add to them.
    """
    if type(wanted) is not list:
        return wanted
    items, present = items_of(written), present or []
    for old, new in zip(present, wanted, strict=False):
        index = next((i for i, item in enumerate(items) if _is_same_item(item, old)), None)
        if old != new and index is None:
            items.append(new)
        elif index is not None:
            for path, _, value in differences(old, new):
                whole = path[:1]
                items[index] = with_value(items[index], whole, value_at(new, whole, value))
    return items + wanted[len(present) :]


def _is_same_item(written: Any, rendered: Any) -> bool:
    if type(written) is not dict or type(rendered) is not dict:
        return bool(written == rendered)
    scalars = (key for key, value in written.items() if type(value) not in (dict, list))
    return all(written[key] == rendered.get(key) or "{{" in str(written[key]) for key in scalars)


def _changed_path(document: Document, path: FieldPath) -> FieldPath:
    """Items with a name, such as containers, are told apart; any other list is one value."""
    for depth, step in enumerate(path):
        if isinstance(step, int) and not document.root.follow(path[: depth + 1])["name"]:
            return path[:depth]
    return path
