"""A pool of nodes that an object declares: a Karpenter NodePool or an OpenShift MachineSet."""

from collections.abc import Iterable, Mapping

from msgspec import Struct, field

from reslint.model.kube.taints import Taint
from reslint.read.document import Document, Field
from reslint.selector import Labels, Requirement

#: Karpenter and its providers put labels of these domains on their own nodes, and on no others.
KARPENTER_DOMAINS = ("karpenter.sh/", "karpenter.k8s.aws/", "karpenter.azure.com/")


class DeclaredPool(Struct, frozen=True, eq=False):
    """What a NodePool or a MachineSet says of its nodes."""

    document: Document
    labels: Labels
    taints: tuple[Taint, ...]
    #: Where it names its zones, or would.
    zones_at: Field
    #: On the zone, by any of its labels. Without one, it has nodes in every zone.
    zone_requirements: tuple[Requirement, ...]
    #: On the other labels. Karpenter picks values that suit both these and the pod.
    requirements: tuple[Requirement, ...] = ()
    #: The name of the profile that its kind or its node class shows; empty if none.
    platform: str = ""
    #: For the whole pool, in thousandths, by resource or `nodes`; and where each is written.
    limits: Mapping[str, tuple[int, Field]] = field(default_factory=dict)
    size: int | None = None
    max_size: int | None = None
    size_at: Field | None = None
    #: False where it is tainted, or has a role other than a worker's.
    is_for_any_pod: bool = True

    @property
    def is_auto_mode(self) -> bool:
        """Whether it is EKS Auto Mode's."""
        return self.document["spec"]["template"]["spec"]["nodeClassRef"]["kind"].text == "NodeClass"

    def may_match(self, term: Iterable[Requirement], labels: Labels) -> bool:
        """Whether a node with `labels`, and values that the pool allows, can meet all of a term."""
        wanted = tuple(term)
        for key in {requirement.key for requirement in wanted}:
            own = [requirement for requirement in self.requirements if requirement.key == key]
            both = [*own, *(requirement for requirement in wanted if requirement.key == key)]
            is_chosen = own or (self.size is None and key.startswith(KARPENTER_DOMAINS))
            choices = _telling_labels(key, both) if is_chosen and key not in labels else [labels]
            if not any(all(r.matches(choice) for r in both) for choice in choices):
                return False
        return True

    def __str__(self) -> str:
        return f"{self.document.kind} {self.document.name}"


def _telling_labels(key: str, requirements: list[Requirement]) -> list[Labels]:
    """Return labels of which one meets all the requirements, if any value of the key does."""
    written = {value for requirement in requirements for value in requirement.values}
    numbers = (int(value) for value in written if value.isdecimal() and len(value) < 20)
    beside = {str(number + step) for number in numbers for step in (-1, 1)}
    return [{}, *({key: value} for value in (*written, *beside, "(any other)"))]
