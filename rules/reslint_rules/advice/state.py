"""The signs that more pods would break a workload, and what to do instead."""

import re
from collections.abc import Iterator

from reslint.api import Context, Record, Workload

#: Their controllers run plain copies of a pod. An operator sets up replication itself.
_PLAIN_GROUPS = ("", "apps", "argoproj.io", "apps.openshift.io", "apps.kruise.io")
_SINGLETON = "declare it a singleton (annotation reslint/singleton, or workloads in the config)"
_OWN_PROCEDURE = "add one by the program's own procedure"


class Objection(Record):
    """Why more pods would harm a workload, and what to do instead."""

    harm: str
    instead: str

    @property
    def hint(self) -> str:
        return f"{self.harm[0].upper()}{self.harm[1:]}: {self.instead}."


def why_not_more(workload: Workload, context: Context) -> Objection | None:
    for claim in workload.claims:
        if claim.is_block and not claim.per_pod:
            return Objection(
                f"more pods cannot share its block volume {claim.name}",
                f"move the data to shared storage or volumeClaimTemplates first, or {_SINGLETON}",
            )
        if claim.is_unknown and not claim.per_pod and workload.floor <= 1:
            return Objection(
                f"PersistentVolumeClaim {claim.name} is not in the release, and may be a disk",
                f"add pods only if they can share it, or {_SINGLETON}",
            )
    if workload.document.group not in _PLAIN_GROUPS:
        return None
    find = _why_not_another if workload.floor > 1 else _why_not_a_second
    return find(workload, context)


def _why_not_another(workload: Workload, context: Context) -> Objection | None:
    """Several pods show that copies can run, but not that a new one would join them."""
    quorum, program = workload.quorum, context.program(workload)
    if _lists_its_members(workload):
        return Objection(
            "its settings list its members, and a new pod would not be one", "change both at once"
        )
    if quorum and quorum.system != "declared" and not quorum.is_fixed:
        return None
    _, store = program.described_store()
    if (quorum and quorum.is_fixed) or (store and store.needs not in ("", "standbys")):
        advice = "" if quorum else '. If they vote, set the annotation reslint/quorum: "true"'
        return Objection("its members may be fixed, or need an odd count", _OWN_PROCEDURE + advice)
    evidence = program.data_store_evidence()
    if evidence or any(claim.keeps_own_data for claim in workload.claims):
        evidence = evidence or "each has a PersistentVolumeClaim"
        harm = f"a new pod would start without the others' data ({evidence})"
        return Objection(harm, _OWN_PROCEDURE)
    return None


def _why_not_a_second(workload: Workload, context: Context) -> Objection | None:
    program = context.program(workload)
    if path := program.written_host_path():
        return Objection(
            f"more pods would each write to their own node's {path}",
            f"move the data to shared storage or mount it read-only first, or {_SINGLETON}",
        )
    evidence = program.data_store_evidence()
    if image := program.image_among("applications"):
        evidence = evidence or f"it runs {image}"
    if evidence or workload.quorum or any(claim.keeps_own_data for claim in workload.claims):
        harm = "more pods would split or corrupt its data" + (f" ({evidence})" if evidence else "")
        return Objection(harm, f"set up replication first, or {_SINGLETON}")
    if name := program.run_once_evidence():
        return Objection(f"two pods would each do the work of {name}", _SINGLETON)
    if workload.controller == "StatefulSet":
        return Objection(
            "a StatefulSet's pods usually keep their own state",
            f"add pods only if they replicate it, or {_SINGLETON}",
        )
    if workload.strategy is not None and workload.strategy.type == "Recreate":
        return Objection(
            "strategy Recreate suggests that two pods must never run at once",
            f"if so, {_SINGLETON}",
        )
    return None


def _lists_its_members(workload: Workload) -> bool:
    if workload.quorum and workload.quorum.system != "declared":
        return 0 < len(workload.quorum.members) <= workload.floor
    last_pod = rf"(?<![\w-]){re.escape(workload.name)}-({workload.floor - 1}(?![\w-])|\{{\d+\.\.)"
    is_named = re.search(last_pod, "\n".join(_settings(workload)))
    return workload.controller == "StatefulSet" and is_named is not None


def _settings(workload: Workload) -> Iterator[str]:
    for at in (container.at for container in workload.pod.containers):
        yield from (*at["command"].texts, *at["args"].texts)
        yield from (variable["value"].as_written for variable in at["env"])
