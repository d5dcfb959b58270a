"""A Ceph pool has fewer than 3 copies, keeps them on one host, or lacks failure domains.

Why: with two copies, one failure leaves a single copy that still takes writes.
With `failureDomain: osd`, all the copies may be disks of one host. A pool that
lacks domains never has all its copies. Erasure coding with one coding chunk is
a warning: it survives one failure, with nothing left to spare.

Bad:
    kind: CephBlockPool
    spec: {failureDomain: osd, replicated: {size: 2}}
Good:
    kind: CephBlockPool
    spec: {failureDomain: host, replicated: {size: 3}}
"""

from collections.abc import Iterator

from reslint.api import Context, Finding, Release, Scope, rule
from reslint.model.platform.ceph import Pool, read_pools
from reslint.model.platform.osds import failure_domains
from reslint.wording import count

_COPIES = 3


@rule("ceph-replication", scope=Scope.RELEASE, group="Quorum and platform")
def check(release: Release, context: Context) -> Iterator[Finding]:
    for pool in read_pools(release.inventory):
        if pool.pieces and pool.at.document not in release.inventory.given:
            yield from _redundancy(pool)
            yield from _domains(pool, failure_domains(pool, release.inventory, context.cluster))


def _redundancy(pool: Pool) -> Iterator[Finding]:
    spare, part = pool.pieces - max(pool.data_chunks, 1), f"{pool.name} size"
    if spare >= _COPIES - 1:
        return
    if pool.data_chunks:
        kept = count(spare, "coding chunk")
        hint = f"Use 2 coding chunks, on {pool.data_chunks + 2} failure domains, or 3 copies."
    else:
        kept, hint = "2 copies" if spare else "1 copy", f"Set replicated.size to {_COPIES}."
    effect = "leaves the data with no redundancy" if spare else "loses data"
    message = f"the {pool.name} has {kept}: one failure {effect}"
    yield Finding(message, pool.size_at, hint, part=part, is_mild=bool(pool.data_chunks and spare))


def _domains(pool: Pool, available: int | None) -> Iterator[Finding]:
    at, part, domain = pool.at["failureDomain"], f"{pool.name} domain", pool.failure_domain
    pieces = f"{pool.pieces} {'chunks' if pool.data_chunks else 'copies'}"
    if domain == "osd":
        message = f"the {pool.name} parts its data only by disk, so one host can hold all of it"
        yield Finding(message, at, "Set failureDomain to host.", part=part)
    elif domain == "host" and pool.per_domain > 1 and pool.domains_needed < _COPIES:
        message = f"the {pool.name} keeps {min(pool.per_domain, pool.pieces)} copies on one host"
        at = pool.at["replicated"]["replicasPerFailureDomain"]
        yield Finding(message, at, "Remove replicasPerFailureDomain.", part=part)
    elif available is not None and available < pool.domains_needed:
        remedy = "" if domain == "host" else ", or set failureDomain to host"
        yield Finding(
            f"the {pool.name} needs {count(pool.domains_needed, domain)} for its "
            f"{pieces if pool.pieces > 1 else 'copy'}, and Ceph's disks can be in {available}",
            at=at,
            hint=f"Give Ceph disks in {count(pool.domains_needed, domain)}{remedy}.",
            part=part,
        )
