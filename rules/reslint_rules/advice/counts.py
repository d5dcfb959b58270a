"""How many pods to run, and when running more would break the workload."""

from reslint.api import Context, Edit, Workload
from reslint.model.claims import Storage
from reslint.rule import Fix

_DATABASES = frozenset(
    {
        *("clickhouse", "clickhouse-server", "couchdb", "elasticsearch", "influxdb", "mariadb"),
        *("minio", "mongo", "mongodb", "mysql", "neo4j", "postgis", "postgres", "postgresql"),
        *("rabbitmq", "redis", "timescaledb", "valkey", "redis-stack", "redis-stack-server"),
        *("cassandra", "cockroach", "keydb", "mongodb-community-server", "mssql-server"),
        *("mysql-server", "opensearch", "percona", "percona-server", "pgvector", "surrealdb"),
    }
)
_SINGLETON = "declare it a singleton (annotation reslint/singleton, or workloads in the config)"


def must_be_even(workload: Workload, context: Context) -> bool:
    is_exempt = workload.quorum is not None or workload.is_operated_database
    return len(context.cluster.zones) == 2 and not is_exempt


def advised_count(workload: Workload, context: Context) -> int:
    """The lowest count, no lower than today's, that satisfies every rule at once."""
    lowest = max(workload.floor, context.options["replicas-min"]["min"], 2)
    if workload.webhooks and context.is_on("webhook-replicas"):
        lowest = max(lowest, context.options["webhook-replicas"]["min"])
    if needed := workload.pods_needed:
        zones = len(context.cluster.zones)
        lowest = max(lowest, -(-needed * zones // (zones - 1)) if zones > 1 else needed + 1)
    if workload.quorum is not None:
        return lowest | 1
    if must_be_even(workload, context) and context.is_on("replicas-even"):
        return lowest + lowest % 2
    return lowest


def why_not_more(workload: Workload) -> str | None:
    """Why more pods would not help or would do harm, and what to do instead."""
    for claim in workload.claims:
        if claim.is_block and not claim.per_pod:
            return (
                f"More pods cannot share its block volume {claim.name}: move the data to shared"
                f" storage or a claim for each pod first, or {_SINGLETON}."
            )
        if claim.storage is Storage.UNKNOWN and not claim.per_pod and workload.floor <= 1:
            return (
                f"Its claim {claim.name} is not in the release, so it may be a block volume: add"
                f" pods only if they can share it, or {_SINGLETON}."
            )
    if workload.floor > 1 or workload.document.group not in ("apps", ""):
        return None
    keeps_data = any(claim.per_pod and not claim.is_ephemeral for claim in workload.claims)
    if keeps_data or workload.quorum or _runs_a_database(workload):
        return (
            f"More pods would each keep their own data: set up replication first, or {_SINGLETON}."
        )
    if workload.strategy is not None and workload.strategy.type == "Recreate":
        return f"Recreate suggests that two pods must never run at once: if so, {_SINGLETON}."
    return None


def count_advice(workload: Workload, context: Context) -> tuple[str, str, Fix]:
    """The end of a message, the hint and the fix, for a workload with the wrong count."""
    if caveat := why_not_more(workload):
        return "", caveat, ()
    wanted, at, autoscaler = (
        advised_count(workload, context),
        workload.floor_at,
        workload.autoscaler,
    )
    if autoscaler is None:
        return f"; use {wanted}", f"Set {at} to {wanted}.", [Edit("set", at, wanted)]
    if at.text:  # a pause annotation, or JSON in a ConfigMap
        return f"; use {wanted}", f"Raise the minimum to {wanted} in {at} of {autoscaler}.", ()
    hint, fix = f"Set {at} to {wanted} in {autoscaler}", [Edit("set", at, wanted)]
    if at.path[-1:] == ("idleReplicaCount",):
        minimum = at.document["spec"]["minReplicaCount"]
        hint, fix = f"Remove {at} from {autoscaler}", [Edit("remove", at)]
        if (minimum.integer or 0) < wanted:
            hint += f" and set {minimum} to {wanted}"
            fix.append(Edit("set", minimum, wanted))
        else:
            return "", f"{hint}.", fix
    if autoscaler.maximum is not None and autoscaler.maximum < wanted:
        hint += f", and {autoscaler.maximum_at} too"
        fix.append(Edit("set", autoscaler.maximum_at, wanted))
    return f"; use {wanted}", f"{hint}.", fix


def floor_in_words(workload: Workload) -> str:
    """`3 replicas`, `the autoscaler's minimum of 3 replicas`"""
    replicas = f"{workload.floor} replica{'' if workload.floor == 1 else 's'}"
    return f"the autoscaler's minimum of {replicas}" if workload.autoscaler else replicas


def _runs_a_database(workload: Workload) -> bool:
    images = (c.image for c in workload.pod.containers if not c.is_init)
    return any(
        i.partition("@")[0].rpartition("/")[2].partition(":")[0] in _DATABASES for i in images
    )
