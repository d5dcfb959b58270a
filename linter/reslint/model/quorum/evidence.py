"""What the evidence in one container comes to."""

import re
from collections.abc import Collection

from reslint.model.majority import failures_tolerated
from reslint.model.programs.config import ConfigText
from reslint.model.programs.process import Process
from reslint.model.programs.stores import Store
from reslint.model.workloads.workload import Quorum, Unsupported, Workload
from reslint.read.document import Field
from reslint.record import Record, replace
from reslint.wording import count

DECLARE = 'Say whether the pods vote with the annotation reslint/quorum: "true" or "false".'

_HOST = re.compile(r"(\[[^\]]*\]|[^\s:/=@,;]+):\d")


class QuorumEvidence(Record):
    """What one container shows about whether its pods vote."""

    #: Why the pods vote; empty where that could not be told.
    evidence: str = ""
    unsupported: tuple[Unsupported, ...] = ()
    #: The voters' hosts, where a list names them.
    members: tuple[str, ...] = ()
    #: The list only starts the quorum, and pods beyond it join later.
    can_grow: bool = False
    #: The pods are only some of the voters; other workloads hold the rest.
    is_part: bool = False
    #: The votes that it is configured to wait for, if that is known.
    threshold: int = 0
    #: The setting that decides the votes, where that is not the count of pods.
    at: Field | None = None
    #: A new pod does not become a member by itself.
    is_fixed: bool = False

    def with_unsupported(self, at: Field, message: str, hint: str) -> "QuorumEvidence":
        return replace(self, unsupported=(Unsupported(at, message, hint),))

    def quorum(self, system: str, workload: Workload) -> Quorum:
        at = self.at or workload.floor_at
        quorum = Quorum(system, 0, self.evidence, at, self.threshold, is_fixed=self.is_fixed)
        return replace(quorum, members=self.members, can_grow=self.can_grow).run_by(workload.floor)


class StoreContainer(Record):
    """A container that runs a data store, whether or not it votes."""

    store: Store
    process: Process
    found: QuorumEvidence

    @property
    def workload(self) -> Workload:
        return self.process.workload

    @property
    def is_arbiter(self) -> bool:
        return self.process.shows(self.store.arbiter_sign) is not None


def undecided(process: Process, reason: str, at: Field | None = None) -> QuorumEvidence | None:
    """One pod has no majority to lose, so only several are worth a finding."""
    if process.workload.floor < 2:
        return None
    message = f"cannot tell whether the pods form a quorum: {reason}"
    return QuorumEvidence().with_unsupported(at or process.at, message, DECLARE)


def by_members(
    process: Process, source: ConfigText, members: Collection[str], *, can_grow: bool = False
) -> QuorumEvidence:
    """A list of members sets the majority, however many pods there are."""
    workload, pods = process.workload, process.workload.floor
    voters = tuple(
        sorted(_host(member, workload) for member in members if ":observer" not in member)
    )
    if not voters:
        return QuorumEvidence()
    evidence = f"{source.name} names {count(len(members), 'member')}"
    found = QuorumEvidence(evidence, members=voters, can_grow=can_grow)
    if pods < len(voters):
        if not _names_other_workloads(process, members):
            return found
        message = f"the quorum is not judged: {evidence}, split over several workloads"
        hint = f"Check that no single failure takes more than {failures_tolerated(len(voters))}."
        return replace(found, is_part=True).with_unsupported(workload.floor_at, message, hint)
    if not can_grow and pods > len(voters):
        found = replace(found, at=source.at)
    # A lone voter among several pods is quorum-size's to report.
    if pods <= len(members) or (len(voters) == 1 and not can_grow):
        return found
    others = "to have joined since" if can_grow else "to have no vote"
    message = f"{evidence} but this runs {count(pods, 'pod')}; the others are taken {others}"
    return found.with_unsupported(workload.floor_at, message, "Make the two agree.")


def _host(member: str, workload: Workload) -> str:
    """`db-0`, of `1@db-0.peers:9093`. A member may list itself as any address."""
    match = _HOST.search(member)
    host = match[1] if match else member
    if host in ("0.0.0.0", "[::]"):
        return f"{workload.name}-0" if workload.controller == "StatefulSet" else workload.name
    return host if re.fullmatch(r"[\d.]+", host) else host.partition(".")[0]


def _names_other_workloads(process: Process, members: Collection[str]) -> bool:
    workload = process.workload
    hosts = set(re.findall(r"[a-z0-9-]+", " ".join(members)))
    # A StatefulSet's pod is its name and an ordinal.
    names = (hosts | {host.rpartition("-")[0] for host in hosts}) - {workload.name}
    return any(process.inventory.find(workload.kind, workload.namespace, name) for name in names)
