"""The nodes that the VolumeZone plugin admits for the labels of a PersistentVolume."""

from reslint.model.kube.constraints import ANY_NODE, OLD_ZONE, REGION, ZONE, NodeSelection
from reslint.selector import Labels, Requirement, Selector

_OLD_REGION = "failure-domain.beta.kubernetes.io/region"
#: A node that lacks the old label is matched by the new one, but not the other way round.
_SUCCESSORS = {OLD_ZONE: ZONE, _OLD_REGION: REGION}
_KEYS = (ZONE, OLD_ZONE, REGION, _OLD_REGION)
_UNLABELLED = Selector(tuple(Requirement(key, "DoesNotExist") for key in _KEYS))


def volume_zone(labels: Labels) -> NodeSelection:
    """A node must match each topology label of the volume, unless it has none at all."""
    selection = ANY_NODE
    for key in filter(labels.get, _KEYS):
        values = tuple(labels[key].split("__"))
        terms = [Selector((Requirement(key, "In", values),))]
        if successor := _SUCCESSORS.get(key):
            fallback = Requirement(key, "DoesNotExist"), Requirement(successor, "In", values)
            terms.append(Selector(fallback))
        selection = selection.within(NodeSelection(tuple(terms)))
    return selection if selection is ANY_NODE else NodeSelection((*selection.terms, _UNLABELLED))
