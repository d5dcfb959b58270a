"""Counts votes from Vault's output, and finds the pod behind each peer."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from reslint.errors import InputError, Location
from reslint.live.placement import Placement
from reslint.live.snapshot import LivePod
from reslint.live.vault import COMMANDS, RaftPeer, VaultOutput, read_cleanup, read_peers
from reslint.live.votes import Votes, can_vote, why_missing
from reslint.model.quorum import VAULT
from reslint.read.document import Document
from reslint.wording import listed


def with_vault_output(
    quorums: list[Votes], placements: Sequence[Placement], outputs: Mapping[VaultOutput, Document]
) -> list[Votes]:
    vaults = [votes for votes in quorums if votes.system == VAULT]
    if members := outputs.get("state") or outputs.get("peers"):
        peers = read_peers(members)
        placement = _workload_of(peers, placements, [v.placements[0] for v in vaults], members)
        vaults = [_tally(peers, placement, members)]
        quorums = [*(v for v in quorums if placement not in v.placements), *vaults]
    if config := outputs.get("config"):
        if len(vaults) != 1:
            message = f"cannot tell which Vault this is about; also give: {COMMANDS['state']}"
            raise InputError(message, Location(config.path))
        vaults[0].cleanup = read_cleanup(config)
    return quorums


def _workload_of(
    peers: list[RaftPeer],
    placements: Sequence[Placement],
    vaults: list[Placement],
    output: Document,
) -> Placement | None:
    """The workload whose pods are these peers."""
    names = {name for peer in peers for name in _names(peer)}
    domains = {label for peer in peers for label in peer.host.split(".")[2:3]}
    fits = {
        placement: (placement.workload.namespace in domains, placement in vaults)
        for placement in placements
        if any(not names.isdisjoint(_aliases(pod)) for pod in placement.pods)
    }
    best = max(fits.values(), default=None)
    candidates = [placement for placement, fit in fits.items() if fit == best] or vaults
    if len(candidates) > 1:
        found = listed((f"{c.workload.namespace}/{c.workload.name}" for c in candidates), "or")
        raise InputError(f"this may be about {found}; choose with -n", Location(output.path))
    return candidates[0] if candidates else None


def _tally(peers: list[RaftPeer], placement: Placement | None, output: Document) -> Votes:
    pods = placement.pods if placement else []
    voters = [peer for peer in peers if peer.is_voter]
    paired = _pair(voters, pods)
    taken = set(paired.values())
    unpaired = [pod for pod in pods if can_vote(pod) and pod not in taken]
    votes = Votes(
        VAULT,
        placement.workload if placement else output,
        placement.at if placement else output.root,
        expected=len(voters),
        gathered=0,
        by_node=Counter(),
        missing=[],
        placements=[placement] if placement else [],
    )
    podless = 0
    for peer in voters:
        pod = paired.get(peer)
        if peer.is_healthy is False or (pod is None and not peer.is_healthy):
            votes.dead_peers.append(peer)
            votes.missing.append(f"{peer.name} {'is not healthy' if pod else 'is dead'}")
        elif pod is None:
            podless += 1
        elif can_vote(pod):
            votes.by_node[pod.node_name] += 1
        else:
            votes.missing.append(why_missing(pod))
    votes.gathered = sum(votes.by_node.values()) + podless
    if podless and unpaired:
        # Any of the pods that no peer names may be one of these.
        for node, held in Counter(pod.node_name for pod in unpaired).items():
            votes.by_node[node] += min(held, podless)
    else:
        votes.unplaced, votes.non_voters = podless, unpaired
    return votes


def _pair(voters: list[RaftPeer], pods: Sequence[LivePod]) -> dict[RaftPeer, LivePod]:
    """A pod that came back under a new id leaves two peers at one address, and has one vote."""
    by_alias: dict[str, list[LivePod]] = defaultdict(list)
    for pod in pods:
        for alias in _aliases(pod):
            by_alias[alias].append(pod)
    peers: dict[LivePod, RaftPeer] = {}
    for peer in sorted(voters, key=lambda peer: not peer.is_healthy):
        named = [pod for name in _names(peer) for pod in by_alias[name] if pod not in peers]
        if named:
            peers[named[0]] = peer
    return {peer: pod for pod, peer in peers.items()}


def _names(peer: RaftPeer) -> list[str]:
    return list(filter(None, (peer.name, peer.host, peer.host.partition(".")[0])))


def _aliases(pod: LivePod) -> tuple[str, str]:
    return pod.name, pod.document["status"]["podIP"].text
