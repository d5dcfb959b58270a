"""A Ceph pool has fewer than 3 copies, keeps them on one host, or lacks failure domains.

Why: with two copies, one failure leaves a single copy that still takes writes.
With `failureDomain: osd`, all the copies may be disks of one host. A pool that
lacks domains never has all its copies. Erasure coding with one coding chunk is
a warning: it survives one failure, with nothing left to spare. A `min_size` must
leave room for one failure, and take no write without redundancy. In a stretch
cluster Rook accepts only pools of 4 copies.

Bad:
    kind: CephBlockPool
    spec: {failureDomain: osd, replicated: {size: 2}}
Good:
    kind: CephBlockPool
    spec: {failureDomain: host, replicated: {size: 3}}
"""

from collections.abc import Iterator

from reslint import api
from reslint.api import CephPool, Context, Finding, Release, Scope, count, rule

_COPIES = 3
_STRETCHED_COPIES = 4


@rule("ceph-replication", scope=Scope.RELEASE, ci_only="judges custom resources")
def check(release: Release, context: Context) -> Iterator[Finding]:
    for pool in api.ceph_pools(release.inventory):
        if not pool.pieces or release.inventory.is_given(pool.at.document):
            continue
        if pool.is_stretched:
            # Rook places the copies itself, and Ceph lowers min_size when a zone is lost.
            yield from _stretched(pool)
            yield from _min_size(pool, lost=1)
        else:
            yield from _redundancy(pool)
            yield from _min_size(pool, lost=pool.per_domain)
            yield from _domains(pool, api.failure_domains(pool, context.cluster))


def _stretched(pool: CephPool) -> Iterator[Finding]:
    if pool.data_chunks or pool.pieces != _STRETCHED_COPIES:
        kept = "is erasure coded" if pool.data_chunks else f"has size {pool.pieces}"
        replace = "Remove erasureCoded, and set" if pool.data_chunks else "Set"
        yield Finding(
            f"Rook refuses the {pool.name} in a stretch cluster: it {kept}",
            at=pool.size_at,
            hint=f"{replace} replicated.size to {_STRETCHED_COPIES}: two copies in each data zone.",
            part=f"{pool.name} size",
        )


def _min_size(pool: CephPool, lost: int) -> Iterator[Finding]:
    """`lost` is the pieces that one failure takes."""
    lowest, highest = max(pool.data_chunks, 1) + 1, pool.pieces - lost
    # With too few pieces no min_size is good, and the size is at fault.
    if not pool.min_size or highest < lowest or lowest <= pool.min_size <= highest:
        return
    effect = "one failure stops all I/O"
    if pool.min_size < lowest:
        effect = "one more failure can lose writes that were taken with no redundancy"
    yield Finding(
        f"{effect}: the {pool.name} has min_size {pool.min_size} of {pool.pieces}",
        at=pool.min_size_at,
        hint=f'Set parameters.min_size to "{lowest}".',
        part=f"{pool.name} min_size",
    )


def _redundancy(pool: CephPool) -> Iterator[Finding]:
    spare, part = pool.pieces - max(pool.data_chunks, 1), f"{pool.name} size"
    if spare >= _COPIES - 1:
        return
    if pool.data_chunks:
        kept = count(spare, "coding chunk")
        hint = f"Use 2 coding chunks, on {pool.data_chunks + 2} failure domains, or 3 copies."
    else:
        kept, hint = "2 copies" if spare else "1 copy", f"Set replicated.size to {_COPIES}."
        if pool.size_at.path[-2] == "parameters":
            hint = f"Remove parameters.size, which overrides replicated.size. {hint}"
    effect = "leaves the data with no redundancy" if spare else "loses data"
    message = f"one failure {effect}: the {pool.name} has {kept}"
    yield Finding(message, pool.size_at, hint, part=part, is_mild=bool(pool.data_chunks and spare))


def _domains(pool: CephPool, available: int | None) -> Iterator[Finding]:
    at, part, domain = pool.at["failureDomain"], f"{pool.name} domain", pool.failure_domain
    pieces = f"{pool.pieces} {'chunks' if pool.data_chunks else 'copies'}"
    if domain == "osd":
        message = f"one host can hold every copy: the {pool.name} has failureDomain osd"
        yield Finding(message, at, "Set failureDomain to host.", part=part)
    elif domain == "host" and pool.per_domain > 1 and pool.domains_needed < _COPIES:
        message = (
            f"one host failure takes {min(pool.per_domain, pool.pieces)} copies of the {pool.name}"
        )
        at = pool.at["replicated"]["replicasPerFailureDomain"]
        yield Finding(message, at, "Remove replicasPerFailureDomain.", part=part)
    elif available is not None and available < pool.domains_needed:
        remedy = "" if domain == "host" else ", or set failureDomain to host"
        yield Finding(
            f"the {pool.name} never gets its {pieces if pool.pieces > 1 else 'copy'}: that takes"
            f" {count(pool.domains_needed, domain)}, and Ceph's disks can be in {available}",
            at=at,
            hint=f"Give Ceph disks in {count(pool.domains_needed, domain)}{remedy}.",
            part=part,
        )
