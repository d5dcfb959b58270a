"""The risks of letting pods onto nodes that a taint kept them from."""

import re
from collections.abc import Iterator

import reslint_schemas
from reslint.fix.safety.risk import Risk
from reslint.fix.safety.upgrade import Upgrade
from reslint.model.cluster.eligible import eligible_nodes
from reslint.model.cluster.nodes import NodeGroup
from reslint.model.kube.taints import Taint, untolerated

_OS, _ARCH = "kubernetes.io/os", "kubernetes.io/arch"


def toleration_risks(upgrade: Upgrade) -> Iterator[Risk]:
    old, new, cluster = upgrade.old.pod, upgrade.new, upgrade.state.simulator.cluster
    if old.tolerations == new.pod.tolerations:
        return
    usual = eligible_nodes(old, cluster).allowed
    at = (new.pod.fields.tolerations,)
    systems, architectures = ({group.labels.get(key) for group in usual} for key in (_OS, _ARCH))
    selected = {r.key for term in new.pod.node_selection.terms for r in term.requirements}
    reserved: dict[str, None] = {}
    for group in eligible_nodes(new.pod, cluster).allowed:
        if not (taints := untolerated(group.taints, old.tolerations)):
            continue
        if group.labels.get(_OS) == "windows" and "windows" not in systems and _OS not in selected:
            reason = f"its pods could go to {group.name}, which runs Windows"
            yield Risk(new, reason, at, is_harmful=True)
        if (
            (architecture := group.labels.get(_ARCH))
            and architectures - {None}
            and architecture not in architectures
        ):
            reserved[architecture] = None
        reserved |= dict.fromkeys(str(t) for t in taints if not _is_a_zone_taint(t, group))
    if reserved:
        premise = "its pods can and may run on the nodes that a taint reserves"
        yield Risk(new, premise, at, ", ".join(reserved))


def _is_a_zone_taint(taint: Taint, group: NodeGroup) -> bool:
    """Any other keeps the nodes for some hardware, or for some team."""
    words = "|".join(reslint_schemas.load("taints")["zone_words"])
    name = f"{taint.key.rpartition('/')[2]} {taint.value}".lower()
    return taint.value == group.zone or bool(re.search(rf"(?<![a-z])({words})(?![a-z])", name))
