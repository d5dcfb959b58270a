"""The text of `verify`: where the pods stand, the votes, and then the findings."""

import shlex
from collections import defaultdict
from collections.abc import Iterator

from reslint.engine.identity import object_id
from reslint.engine.result import Report
from reslint.live.cluster import LiveCluster
from reslint.live.drain.plan import DrainPlan
from reslint.live.placement import Placement
from reslint.live.retire import RetiredQuorum
from reslint.live.snapshot import LivePod
from reslint.live.votes import Votes
from reslint.model.workloads.workload import Workload
from reslint.printable import printable
from reslint.report import Style, text
from reslint.report.sentences import subject
from reslint.wording import count

_MOST_WORKLOADS = 12
_MOST_NODES = 6
_MOST_DOTS = 6


def render(live: LiveCluster, report: Report, style: Style) -> str:
    blocks = [
        list(_drawings(live, report, style)),
        [line for votes in live.quorums for line in _votes(votes, live, style)],
        text.render(report, style).splitlines(),
        list(_verdict(live.drain, live, report, style)) if live.drain else [],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def _drawings(live: LiveCluster, report: Report, style: Style) -> Iterator[str]:
    faulty = {finding.workload for finding in report.findings}
    shown = placements = live.placements
    if len(shown) > _MOST_WORKLOADS and not style.verbose:
        ranked = sorted(shown, key=lambda p: (p.workload not in faulty, not p.is_replicated))
        shown = ranked[:_MOST_WORKLOADS]
    for placement in shown:
        title = style.paint(printable(_title(placement.workload, live)), "bold")
        yield f"{title}   {len(placement.ready)} of {placement.replicas} ready"
        yield from _rows(placement, live.snapshot.zones, style)
    if shown:
        hidden = len(placements) - len(shown)
        more = f"; --verbose draws {count(hidden, 'more workload')}" if hidden else ""
        yield style.paint(f"● ready  ○ not ready{more}", "dim")


def _title(workload: Workload, live: LiveCluster) -> str:
    return subject(object_id(workload, live.snapshot.release), None, workload.component)


def _rows(placement: Placement, zones: list[str], style: Style) -> Iterator[str]:
    """A line for each zone; an empty zone has one too where it matters."""
    rows: dict[str, dict[str, list[LivePod]]] = defaultdict(lambda: defaultdict(list))
    for zone in zones if placement.is_replicated else ():
        rows[zone].clear()
    for pod in placement.pods:
        zone = (pod.node and pod.node.zone) or ("no zone" if zones else "nodes")
        rows[zone][pod.node_name or "(no node)"].append(pod)
    width = max((len(printable(zone)) for zone in rows), default=0)
    for zone, nodes in rows.items():
        fullest = sorted(nodes, key=lambda name: (-len(nodes[name]), name))
        named = fullest if style.verbose else fullest[:_MOST_NODES]
        cells = [f"{name}\N{NO-BREAK SPACE}{_dots(nodes[name])}" for name in named]
        if len(named) < len(nodes):
            cells.append(f"and {count(len(nodes) - len(named), 'more node')}")
        lead = printable(zone).ljust(width)
        for line in style.lines("  ".join(cells) or "-", indent=width + 4):
            yield f"  {lead}  {line}".replace("\N{NO-BREAK SPACE}", " ")
            lead = " " * width


def _dots(pods: list[LivePod]) -> str:
    ready = sum(pod.is_ready for pod in pods)
    marks = (("●", ready), ("○", len(pods) - ready))
    return "".join(mark * n if n <= _MOST_DOTS else f"{mark}×{n}" for mark, n in marks)


def _votes(votes: Votes, live: LiveCluster, style: Style) -> Iterator[str]:
    name, left = votes.title, votes.gathered
    if len(votes.placements) == 1:
        name += f" of {_title(votes.placements[0].workload, live)}"
    elif votes.namespace:
        name += f" in {votes.namespace}"
    line = f"{name}: {left} of {count(votes.expected, 'vote')}, majority {votes.majority}"
    if live.drain:
        left = votes.without(live.drain.node.name)
        line += f"; {left} without {live.drain.node.name}"
    colour = "red" if left < votes.majority else "yellow" if left < votes.expected else "green"
    yield from style.lines(line, colour)
    for quorum in live.retired or ():
        for told in _retirement(quorum) if quorum.votes is votes else ():
            yield from (f"  {part}" for part in style.lines(told, indent=2))


def _retirement(quorum: RetiredQuorum) -> Iterator[str]:
    moved = f" and {count(quorum.moved, 'voter')} moved" if quorum.moved else ""
    yield f"with {quorum.node} retired{moved}: {quorum.if_removed}"
    if quorum.lost:
        yield f"until the member list is changed: {quorum.if_kept}"
    yield from (f"{number}. {step}" for number, step in enumerate(quorum.steps, 1))


def _verdict(drain: DrainPlan, live: LiveCluster, report: Report, style: Style) -> Iterator[str]:
    name, colour = drain.node.name, "red"
    done = "drained" if live.retired is None else "retired"
    if not drain.is_safe:
        verdict = f"{name} cannot be drained now."
        if not drain.is_surely_unsafe:
            reason = (
                "it may cost a majority" if drain.lost_quorums else "the snapshot does not show it"
            )
            verdict = f"Cannot tell whether {name} may be drained: {reason}."
        if not report.exit_status():
            verdict += " What stands in the way is waived, ignored or only a warning."
    elif report.errors:
        verdict = f"Cannot tell whether {name} may be drained: part of the input was not read."
    elif any(quorum.is_left_fragile for quorum in live.retired or ()):
        verdict = f"{name} cannot be retired now: a quorum would tolerate no failure."
    elif live.namespace:
        colour, verdict = "green", f"Namespace {live.namespace} lets {name} be drained now."
    elif any(quorum.lost for quorum in live.retired or ()):
        colour, verdict = "yellow", f"{name} can be retired, in the order above: {_command(drain)}"
    else:
        colour, verdict = "green", f"{name} can be {done} now: {_command(drain)}"
    yield style.paint(printable(verdict), colour)


def _command(drain: DrainPlan) -> str:
    volumes = (volume for pod in drain.pods for volume in pod.document["spec"]["volumes"])
    empty_dirs = " --delete-emptydir-data" if any(volume["emptyDir"] for volume in volumes) else ""
    # No kubelet confirms that the pods are gone, and kubectl would wait for that for ever.
    skip_wait = "" if drain.node.is_ready else " --skip-wait-for-delete-timeout=60"
    node = shlex.quote(drain.node.name)
    return f"kubectl drain {node} --ignore-daemonsets{empty_dirs}{skip_wait}"
