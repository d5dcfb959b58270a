"""What stands between a fix and its being safe."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from reslint.fix.files.data import overlap
from reslint.fix.state import Consent
from reslint.model.workloads.workload import Workload
from reslint.read.document import Document, Field, FieldPath

#: A fix, by its key, and one field that it changes.
ChangedField = tuple[str, Document, FieldPath]


class Risk(NamedTuple):
    """A premise that a workload's fixes rest on, or a harm that they would do."""

    #: As the fixes would leave it.
    workload: Workload
    #: The premise that only the user can vouch for, the same for every workload; or the harm.
    text: str
    #: The fields whose change brings it.
    at: tuple[Field, ...]
    #: This workload's own figures: `12 nodes`.
    detail: str = ""
    #: The manifests show harm, so no consent helps.
    is_harmful: bool = False

    def key(self, target: str | None) -> Hashable:
        """The same in every run on these files."""
        return target, workload_key(self.workload), self.text

    def is_covered_by(self, consent: Consent, target: str | None) -> bool:
        is_named = self.key(target) in consent.keys or self.premise in consent.premises
        return not self.is_harmful and (consent.to_all or is_named)

    @property
    def premise(self) -> str:
        return f"{self.text} ({self.detail})" if self.detail else self.text

    @property
    def is_about_placement(self) -> bool:
        """Whether it comes of spreads and anti-affinity alone."""
        fields = self.workload.pod.fields
        places = fields.spread.path, fields.pod_anti_affinity.path
        return bool(self.at) and all(any(overlap(at.path, p) for p in places) for at in self.at)

    def brought_by(self, places: Iterable[ChangedField]) -> list[str]:
        """The keys of the fixes that change one of its fields."""
        found = (
            key
            for key, document, path in places
            for at in self.at
            if overlap(at.path, path) and object_key(at.document) == object_key(document)
        )
        return list(dict.fromkeys(found))


def workload_key(workload: Workload) -> Hashable:
    """The same for each version of a workload."""
    return workload.full_name, workload.document.path


def object_key(document: Document) -> Hashable:
    """The same for each version of an object."""
    return document.kind, document.namespace, document.name, document.path
