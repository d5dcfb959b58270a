"""The risks of changing where pods go: further pods, spreads, anti-affinity and tolerations."""

import re
from collections.abc import Iterator

import reslint_schemas
from reslint.fix.safety.risk import Risk
from reslint.fix.safety.upgrade import Upgrade
from reslint.model.cluster.eligible import eligible_nodes
from reslint.model.cluster.nodes import NodeGroup
from reslint.model.kube.constraints import HOSTNAME
from reslint.model.kube.taints import Taint, untolerated
from reslint.model.programs.stateful import Program
from reslint.model.workloads.pvcs import Storage
from reslint.read.document import Field
from reslint.simulate.inputs.constraints import has_node_name
from reslint.wording import count

SECOND_POD = "the program may run twice"
_BOUND_BY_NAME = "nodeName puts all its pods on one node, past the scheduler: remove that first"
_OWN_NODES = "there is a node for each pod"
_ZONES = "the nodes carry the zone label, and each zone has room"
_OS, _ARCH = "kubernetes.io/os", "kubernetes.io/arch"


def count_risks(upgrade: Upgrade) -> Iterator[Risk]:
    old, new, added = upgrade.old, upgrade.new, upgrade.added_pods
    if not added:
        return
    at, pods = (new.floor_at,), count(new.floor, "pod")
    if has_node_name(new.pod):
        yield Risk(new, _BOUND_BY_NAME, at, is_harmful=True)
    elif old.ceiling == 1:
        yield Risk(new, SECOND_POD, at)
    elif new.quorum or new.controller == "StatefulSet" or new.is_operated_database:
        yield Risk(new, "a new pod joins the others by itself", at, pods)
    # An autoscaler may go that far on any day.
    if old.ceiling is None or new.floor <= old.ceiling or upgrade.are_nodes_counted:
        return
    # Every update takes room for its surge.
    surge = old.strategy.surge(old.floor) if old.strategy else 0
    must_surge = upgrade.replaces_pods and new.strategy and not new.strategy.unavailable(new.floor)
    extra_pods = added + 1 if must_surge else added
    if upgrade.needs_own_nodes_today:
        yield Risk(new, _OWN_NODES, at, count(new.floor, "node"))
    elif extra_pods > surge and old.ceiling != 1:
        yield Risk(new, "the nodes have room for more pods", at, pods)


def constraint_risks(upgrade: Upgrade) -> Iterator[Risk]:
    new, fields = upgrade.new, upgrade.new.pod.fields
    is_opened = upgrade.old.pod.fields.spread.value == fields.spread.value
    for spread in upgrade.new_spreads:
        at = fields.tolerations if is_opened and not spread.is_listed else spread.at
        yield from _of_constraint(upgrade, spread.topology_key, at, is_a_spread=True)
    for term in upgrade.new_terms:
        yield from _of_constraint(upgrade, term.topology_key, term.at, is_a_spread=False)
    if upgrade.selects_other_nodes and (new.claims or not upgrade.nodes):
        premise = "the nodes that it now selects exist, and can mount its volumes"
        yield Risk(new, premise, (fields.node_selector, fields.node_affinity))
    # The controller may free a node in one zone while the spread demands the other.
    may_lack_nodes = upgrade.needs_own_nodes_today and not upgrade.are_nodes_counted
    if may_lack_nodes and _avoids_old_pods(upgrade):
        for at in (at for at in upgrade.new_revision_keys if at.path[:-1] == fields.spread.path):
            yield Risk(new, "each zone has a spare node for an update", (at,))


def _of_constraint(upgrade: Upgrade, key: str, at: Field, *, is_a_spread: bool) -> Iterator[Risk]:
    new, is_by_node = upgrade.new, key == HOSTNAME
    is_asked_for = at is not new.pod.fields.tolerations
    if has_node_name(new.pod):
        yield Risk(new, _BOUND_BY_NAME, (at,), is_harmful=True)
    elif new.floor_at.text and not new.floor_at.text.isdecimal() and not new.autoscaler:
        reason = f"{new.floor_at} is a variable, so the pods that would need a place are not known"
        yield Risk(new, reason, (at,), is_harmful=True)
    elif new.ceiling == 1 and is_asked_for:
        reason = "it gains one pod nothing, and could keep that pod from starting"
        yield Risk(new, reason, (at,), is_harmful=True)
    if new.ceiling == 1:
        return
    if _is_held_by_volumes(upgrade):
        where = "on different nodes, or zones with a node each" if is_by_node else "spread evenly"
        premise = f"it is not installed yet, or its volumes are {where}"
        yield Risk(new, premise, (at,), _zone(upgrade))
    if is_a_spread and not upgrade.nodes and is_asked_for:
        yield Risk(new, "each node has room for a pod" if is_by_node else _ZONES, (at,))
    elif not is_a_spread and not upgrade.are_nodes_counted:
        nodes = count(new.ceiling, "node") if new.ceiling else "any number of nodes"
        premise, detail = (_OWN_NODES, nodes) if is_by_node else (_ZONES, "")
        yield Risk(new, premise, (at,), detail)


def _avoids_old_pods(upgrade: Upgrade) -> bool:
    terms = [term for term in upgrade.old.pod.anti_affinity if term.required and term.selects_self]
    return not terms or any(term.selects_other_revisions for term in terms)


def _is_held_by_volumes(upgrade: Upgrade) -> bool:
    """Whether a replaced pod must come back to a zone or a node that nothing here names."""
    claims = (claim for claim in upgrade.new.claims if not claim.is_ephemeral)
    held = (Storage.NODE, Storage.ZONE, Storage.UNKNOWN)
    program = Program(upgrade.new, upgrade.state.release.inventory)
    keeps_data = upgrade.new.controller == "StatefulSet" and program.written_host_path()
    return bool(keeps_data) or any(claim.storage in held for claim in claims)


def _zone(upgrade: Upgrade) -> str:
    cluster = upgrade.state.simulator.cluster
    zones = eligible_nodes(upgrade.old.pod, cluster).allowed_zones
    return f"today they can only be in {zones[0]}" if cluster.has_zones and len(zones) == 1 else ""


def toleration_risks(upgrade: Upgrade) -> Iterator[Risk]:
    """Those of letting pods onto nodes that a taint kept them from."""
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
        architecture = group.labels.get(_ARCH)
        if architecture and architectures - {None} and architecture not in architectures:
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
