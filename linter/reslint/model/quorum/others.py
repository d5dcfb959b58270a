"""Systems that decide by majority, but whose voters a manifest does not show."""

from __future__ import annotations

import re

from reslint.model.programs.process import Process
from reslint.model.quorum.clues import OTHER_SYSTEMS, raft_sign
from reslint.model.quorum.evidence import QuorumEvidence, undecided


def other_majority(process: Process) -> QuorumEvidence | None:
    for system in OTHER_SYSTEMS:
        if re.fullmatch(system["images"], process.image) and not process.is_bystander:
            variables = (f"{name}={text.value or ''}" for name, text in process.environment.items())
            own, sign = "\n".join((process.command, *variables)), system.get("sign", "")
            if "unless" in system and re.search(system["unless"], own):
                continue
            if re.search(sign, own) or any(process.search(sign, process.files)):
                return undecided(process, f"{system['name']} needs a majority of its members")
    return None


def unnamed_raft(process: Process) -> QuorumEvidence | None:
    """For a program that we do not know."""
    sign = None if process.is_bystander else raft_sign(process.at)
    return (
        undecided(process, f"{sign} is a setting of Raft, which needs a majority") if sign else None
    )
