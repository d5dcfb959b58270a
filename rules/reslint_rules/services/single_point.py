"""A replicated workload is reached through, or mounts, something in one zone or one pod.

That is a zonal load balancer with no other beside it, a file share that is kept in one zone, or an
only Service that selects one pod by name. Every load balancer of Scaleway is zonal. So are
Filestore's Basic and Zonal tiers, Azure Files without ZRS, and FSx for Lustre.
It is an error where one pod's Service is the only way in from outside.

Why: the pods outlive the failure, and are of no use without their address or their files.

Bad:
    kind: Service
    metadata:
      name: web
      annotations: {service.beta.kubernetes.io/aws-load-balancer-subnets: subnet-a}
    spec: {type: LoadBalancer, selector: {app: web}, ports: [{port: 80}]}
Good:
    kind: Service
    metadata:
      name: web
      annotations: {service.beta.kubernetes.io/aws-load-balancer-subnets: "subnet-a, subnet-b"}
    spec: {type: LoadBalancer, selector: {app: web}, ports: [{port: 80}]}
"""

from collections.abc import Iterator

from reslint import api
from reslint.api import Context, Finding, Release, Scope, Service, Severity, Workload, rule
from reslint_rules.advice.entry_points import entered_services


@rule(
    "single-point",
    severity=Severity.WARNING,
    scope=Scope.RELEASE,
    ci_only="needs the Services and the StorageClasses",
)
def check(release: Release, context: Context) -> Iterator[Finding]:
    has_zones = context.cluster.has_zones
    for service in release.services.written_in(release.documents):
        if service.selected.pod_name:
            yield from _one_pod(service, release)
        elif service.type == "LoadBalancer" and has_zones:
            yield from _load_balancer(service, context)
    for workload in release.workloads if has_zones else ():
        if workload.claims and _spans_zones(workload, context):
            yield from _file_shares(workload, release)


def _spans_zones(workload: Workload, context: Context) -> bool:
    """Whether its pods could outlive a zone at all."""
    if workload.zone_group:
        return True
    is_daemon = workload.type is api.WorkloadType.DAEMON_SET
    eligible = context.eligible_nodes(workload)
    is_pinned = eligible.unknown_zone or len(eligible.selected_zones) < 2
    return not is_pinned and (is_daemon or (workload.is_replicated and workload.floor > 1))


def _one_pod(service: Service, release: Release) -> Iterator[Finding]:
    pod = service.selected.pod_name
    for workload in service.workloads[:1]:
        selecting = release.services.selecting(workload)
        entered = release.of_cluster(entered_services)
        others = [other for other in selecting if other.selected.pod_name != pod]
        is_only_way_in = service in entered and entered.isdisjoint(others)
        if (is_only_way_in or not others) and workload.is_replicated and workload.floor > 1:
            at = service.document["spec"]["selector"]
            key = next(key for key in service.selector if key in api.PER_POD_LABELS)
            way = "way in to" if others else "Service of"
            yield Finding(
                f"nothing answers while pod {pod} is down: this is the only {way} {workload},"
                f" and it selects one of {workload.floor} pods",
                at[key],
                f"Remove {key} if any pod can serve, or select a label that follows the leader.",
                part="pod",
                is_grave=is_only_way_in,
            )


def _load_balancer(service: Service, context: Context) -> Iterator[Finding]:
    workloads = [w for w in service.behind() if _spans_zones(w, context)]
    settings, cluster = context.settings, context.cluster
    zonal = api.zonal_load_balancer(service, settings, cluster) if workloads else None
    if zonal is None:
        return
    for other in context.release.services.selecting(workloads[0]):
        if other is not service and other.type == "LoadBalancer":
            beside = api.zonal_load_balancer(other, settings, cluster)
            shares_a_port = any(service.port(port.number) for port in other.ports)
            if shares_a_port and (beside is None or beside.zone != zonal.zone):
                return
    yield Finding(
        f"{workloads[0]} cannot be reached if one zone fails: {zonal.cause}",
        zonal.at,
        zonal.hint,
        part="load-balancer",
    )


def _file_shares(workload: Workload, release: Release) -> Iterator[Finding]:
    for claim in workload.claims:
        if claim.is_block or claim.is_unknown or claim.per_pod:
            continue
        if zonal := api.zonal_file_share(claim, release.inventory):
            yield Finding(
                f"every pod loses PersistentVolumeClaim {claim.name} if one zone fails:"
                f" {zonal.cause}",
                zonal.at,
                zonal.hint,
                about=workload,
                part=claim.name,
            )
