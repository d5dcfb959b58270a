"""Several replicas, or several workloads, mount one PersistentVolumeClaim on block storage.

Replicas count up to the autoscaler's maximum. A claim of unknown class is taken for block unless
it is `ReadWriteMany` or `ReadOnlyMany`; `cluster.storage_classes` settles it.

Why: a block volume attaches to one node. Pods on other nodes never start, and those on that node
are lost together.

Bad:
    volumes:
      - {name: data, persistentVolumeClaim: {claimName: disk}}  # ReadWriteOnce
Good:
    volumes:
      - {name: data, persistentVolumeClaim: {claimName: files}}  # ReadWriteMany, on NFS
"""

from collections.abc import Iterator
from itertools import islice

from reslint.api import Context, Finding, Workload, listed, rule
from reslint_rules.advice.volumes import shared_disks

_HINT = "Use a shared file system, or a StatefulSet with volumeClaimTemplates, or run one pod."


@rule("shared-block-volume", ci_only="needs the PersistentVolumeClaims and their StorageClasses")
def check(workload: Workload, context: Context) -> Iterator[Finding]:
    for claim in {claim.name: claim for claim in shared_disks(workload)}.values():
        if workload.ceiling != 1:
            is_fixed = workload.ceiling == workload.floor
            users = f"{'' if is_fixed else 'up to '}{workload.ceiling or 'any number of'} pods"
        elif others := list(islice(context.release.pods.mounting(claim, workload), 2)):
            users = listed(["this pod", *others])
        else:
            continue
        kind = f" ({claim.class_name})" if claim.class_name else ""
        effect = "only one pod" if claim.is_single_pod else "only the pods on one node"
        volume = f"{'PersistentVolumeClaim' if claim.spec else 'disk'} {claim.name}{kind}"
        message = f"{effect} can start: {users} mount {volume}, which is block storage"
        yield Finding(message, claim.at, _HINT, part=claim.name, is_cause=True)
