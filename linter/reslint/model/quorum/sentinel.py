"""Redis (or Valkey) Sentinels."""

import re

from reslint.model.majority import majority_of
from reslint.model.programs.config import ConfigText
from reslint.model.programs.process import Process
from reslint.model.programs.stores import Store
from reslint.model.quorum.evidence import QuorumEvidence
from reslint.record import replace

UNREAD_THRESHOLD = "the Sentinels that a failover needs cannot be read"
_SENTINEL_PORT = 26379
_MONITOR = r"""(?i)\bsentinel[ \t]+monitor\b["']?(?=(.{0,1000}))"""
#: After the group's name, host and port: a number, a variable or a printf format.
_THRESHOLD = re.compile(r"""(?:[ \t]+\S+){3}[ \t]+["']?(\d+|[$%][{(]?\w+[^\s"'\\/]*)""")
#: One word to the shell, though it holds spaces. `$(NAME)` is the kubelet's, and is kept.
_SUBSTITUTION = re.compile(r"\$\((?!\w+\))(?:[^()]|\([^()]*\))*\)|`[^`]*`")


def sentinel(process: Process, store: Store) -> QuorumEvidence | None:
    is_redis = process.is_server(r"(.*-)?(redis|valkey)(-.*)?", r"(redis|valkey)-server")
    if process.is_server(store.any_image, store.programs):
        evidence = "it runs a Sentinel"
    elif is_redis and process.says(r"--sentinel(?![\w-])"):
        evidence = "it runs with --sentinel"
    elif _SENTINEL_PORT in process.ports and not process.is_companion:
        if not (is_redis or any(process.search(_MONITOR, process.files))):
            return None
        evidence = f"Sentinel's port {_SENTINEL_PORT}"
    else:
        return None
    return _with_threshold(evidence, process)


def _with_threshold(evidence: str, process: Process) -> QuorumEvidence:
    """A failover needs the configured number of Sentinels as well as a majority."""
    voters = process.workload.floor
    majority = majority_of(voters)
    thresholds = _thresholds(process)
    if voters < 2 or not thresholds:
        return QuorumEvidence(evidence)
    hint = f"Set the last number of `sentinel monitor` to {majority}."
    numbers = [(int(n), text) for n, text in thresholds if re.fullmatch(r"[0-9]{1,9}", n)]
    # Of several monitored groups, the most demanding one fails first.
    highest, text = max(numbers, key=lambda pair: pair[0], default=(0, thresholds[0][1]))
    found = QuorumEvidence(evidence, threshold=highest)
    if highest >= voters > 2:  # quorum-size reports it
        return replace(found, at=text.at)
    if highest > majority:
        message = f"{text.label} makes a failover wait for {highest} of {voters} Sentinels"
        return found.with_unsupported(text.at, f"{message}, which is more than a majority", hint)
    for text in (text for n, text in thresholds if not re.fullmatch(r"[0-9]{1,9}", n)):
        message = f"{UNREAD_THRESHOLD} from {text.label}; a majority of {majority} is assumed"
        return found.with_unsupported(text.at, message, hint)
    return found


def _thresholds(process: Process) -> list[tuple[str, ConfigText]]:
    """Each as written, with its source; "" for one that is set where we cannot see it."""
    lines = list(process.search(_MONITOR, process.files))
    written = [
        (process.expanded(threshold[1], line.string), text)
        for line, text in lines
        if (threshold := _THRESHOLD.match(_SUBSTITUTION.sub("$0", line[1])))
    ]
    if written:
        return written
    if variable := process.setting("REDIS_SENTINEL_QUORUM", "VALKEY_SENTINEL_QUORUM"):
        return [(variable.value or "", variable)]
    if lines:
        return [("", lines[0][1])]
    if process.says(r"\.conf\b") or process.is_partly_unseen:
        return [("", ConfigText("the release", None, process.at))]
    return []
