"""The public names: for writing a rule, and for linting from Python."""

from __future__ import annotations

import os
from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar, cast

from reslint.errors import InputError, Location
from reslint.model.cluster.control_plane import nodes_in
from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.kube.classes import BUILT_IN_PRIORITIES
from reslint.model.kube.constraints import (
    ANY_NODE,
    HOSTNAME,
    PER_POD_LABELS,
    REQUIRED,
    NodeSelection,
    Spread,
)
from reslint.model.kube.hooks import (
    hook_annotation,
    is_skipped_by_argo_cd,
    is_transient_hook,
    policy_that_deletes,
    runs_in_installs,
    runs_in_upgrades,
)
from reslint.model.kube.implausible import fatal_quantities, misreading_of
from reslint.model.kube.quantity import format_quantity, parse_quantity
from reslint.model.kube.resources import Amount, Container
from reslint.model.kube.taints import CORDON, UNREACHABLE, Taint, Toleration, toleration_for
from reslint.model.majority import failures_tolerated, majority_of
from reslint.model.platform.addresses import Addresses
from reslint.model.platform.ceph import CephPool, ceph_pools, failure_domains, unreadable_ceph_pools
from reslint.model.release import Release
from reslint.model.services.entry_points import Backend, EntryPoint, Route
from reslint.model.services.service import (
    Service,
    ServicePort,
    container_ports,
    is_built_by_operator,
    may_declare,
)
from reslint.model.workloads.ordinals import select_pods
from reslint.model.workloads.pvcs import Claim
from reslint.model.workloads.webhooks import (
    kyverno_scopes,
    refuses_leases,
    refuses_new_pods,
    refuses_nodes,
)
from reslint.model.workloads.workload import (
    Autoscaler,
    Budget,
    Quorum,
    StoreFault,
    Unsupported,
    Webhook,
    Workload,
    WorkloadFact,
    WorkloadType,
)
from reslint.read.document import Document, Field
from reslint.read.stray_keys import shown_key, without_stray_key
from reslint.record import Record, replace
from reslint.rule import (
    Admission,
    Change,
    Context,
    Edit,
    Finding,
    Fix,
    Harmful,
    NewObject,
    Option,
    Rule,
    Scope,
    Severity,
    UnusedWaiver,
    Validation,
    rule,
)
from reslint.selector import Selector, read_selector
from reslint.simulate.cluster.quotas import QuotaLimit
from reslint.simulate.inputs.constraints import host_ports
from reslint.simulate.simulator import Shortfall
from reslint.wording import count, flow, listed, suggestion

if TYPE_CHECKING:
    from reslint.engine.result import Report
    from reslint.live.cluster import LiveCluster
    from reslint.live.drain.plan import RefusedEviction
    from reslint.model.kube.references import required_objects
    from reslint.model.platform.announcers import ignores_exclusion_label, l2_announcements
    from reslint.model.services.zonal import zonal_file_share, zonal_load_balancer
    from reslint.simulate.events.daemon_surge import surge_limits, surge_obstacle
    from reslint.simulate.events.missing_nodes import MissingNodes
    from reslint.simulate.quorum import ControlPlaneQuorum
else:

    def __getattr__(name: str) -> object:
        """Load on first use the names that few runs need."""
        modules = {
            "ControlPlaneQuorum": "reslint.simulate.quorum",
            "LiveCluster": "reslint.live.cluster",
            "MissingNodes": "reslint.simulate.events.missing_nodes",
            "RefusedEviction": "reslint.live.drain.plan",
            "ignores_exclusion_label": "reslint.model.platform.announcers",
            "l2_announcements": "reslint.model.platform.announcers",
            "required_objects": "reslint.model.kube.references",
            "surge_limits": "reslint.simulate.events.daemon_surge",
            "surge_obstacle": "reslint.simulate.events.daemon_surge",
            "zonal_file_share": "reslint.model.services.zonal",
            "zonal_load_balancer": "reslint.model.services.zonal",
        }
        if name not in modules:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(modules[name]), name)


__all__ = [
    "ANY_NODE",
    "BUILT_IN_PRIORITIES",
    "CORDON",
    "HOSTNAME",
    "PER_POD_LABELS",
    "REQUIRED",
    "UNREACHABLE",
    "Addresses",
    "Admission",
    "Amount",
    "Autoscaler",
    "Backend",
    "Budget",
    "CephPool",
    "Change",
    "Claim",
    "Cluster",
    "Container",
    "Context",
    "ControlPlaneQuorum",
    "Document",
    "Edit",
    "EntryPoint",
    "Field",
    "Finding",
    "Fix",
    "Harmful",
    "InputError",
    "LiveCluster",
    "Location",
    "MissingNodes",
    "NewObject",
    "NodeGroup",
    "NodeSelection",
    "Option",
    "Quorum",
    "QuotaLimit",
    "Record",
    "RefusedEviction",
    "Release",
    "Route",
    "Rule",
    "Scope",
    "Selector",
    "Service",
    "ServicePort",
    "Severity",
    "Shortfall",
    "Spread",
    "StoreFault",
    "Taint",
    "Toleration",
    "Unsupported",
    "UnusedWaiver",
    "Validation",
    "Webhook",
    "Workload",
    "WorkloadFact",
    "WorkloadType",
    "ceph_pools",
    "container_ports",
    "count",
    "failure_domains",
    "failures_tolerated",
    "fatal_quantities",
    "flow",
    "format_quantity",
    "hook_annotation",
    "host_ports",
    "ignores_exclusion_label",
    "is_built_by_operator",
    "is_skipped_by_argo_cd",
    "is_transient_hook",
    "kyverno_scopes",
    "l2_announcements",
    "lint",
    "listed",
    "majority_of",
    "may_declare",
    "misreading_of",
    "nodes_in",
    "parse_quantity",
    "policy_that_deletes",
    "read_selector",
    "refuses_leases",
    "refuses_new_pods",
    "refuses_nodes",
    "render",
    "replace",
    "required_objects",
    "rule",
    "runs_in_installs",
    "runs_in_upgrades",
    "select_pods",
    "shown_key",
    "suggestion",
    "surge_limits",
    "surge_obstacle",
    "toleration_for",
    "unreadable_ceph_pools",
    "without_stray_key",
    "zonal_file_share",
    "zonal_load_balancer",
]

StrPath = str | os.PathLike[str]
_Item = TypeVar("_Item")


def lint(
    *paths: StrPath,
    text: str | bytes | None = None,
    config: StrPath | None = None,
    profile: str | None = None,
    nodes: StrPath | None = None,
    namespace: str | None = None,
    kube_version: str | None = None,
    values: Iterable[StrPath] = (),
    release: str | None = None,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    allow_commands: bool | None = None,
    cluster: str | None = None,
    offline: bool = False,
    no_cache: bool = False,
) -> Report:
    """Check paths, or the manifests in `text`; with neither, the config's targets.

    A bad option or config raises `InputError`. Input that cannot be read is listed in the
    report's `errors`, and the rest is still checked. A target that runs a command needs
    `allow_commands=True`; None leaves that to RESLINT_ALLOW_COMMANDS.
    """
    from reslint.config.settings import Flags
    from reslint.project.check import History, check
    from reslint.project.project import Project

    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError("give each path as an argument of its own, as in lint(*paths)")
    if not all(isinstance(path, str | os.PathLike | None) for path in (config, nodes)):
        raise InputError("give config and nodes as the paths of files")
    if not isinstance(kube_version, str | None):
        raise InputError('give kube_version as text, such as "1.30"')
    flags = Flags(
        profile=profile,
        nodes=None if nodes is None else os.fspath(nodes),
        namespace=namespace,
        kubernetes=kube_version,
        values=tuple(os.fspath(path) for path in _several(values)),
        release=release,
        allow_commands=allow_commands,
        cluster=cluster,
        offline=offline,
        no_cache=no_cache,
    )
    config_path = None if config is None else os.fspath(config)
    project = Project.load(
        ".", config_path, flags, select=_several(select), ignore=_several(ignore)
    )
    content = text.encode(errors="surrogatepass") if isinstance(text, str) else text
    found = project.find([os.fspath(path) for path in paths], content)
    without_baseline = replace(project, config=replace(project.config, baseline=None))
    return check(without_baseline, found, History())


def _several(given: Iterable[_Item]) -> Iterable[_Item]:
    """One string or path is one item."""
    return [cast(_Item, given)] if isinstance(given, str | os.PathLike) else given


def render(report: Report, format: str = "text") -> str:
    """The report as `reslint check --format` writes it."""
    from reslint.report import FORMATS
    from reslint.report import render as render_report

    if format not in FORMATS:
        raise InputError(f"unknown format {format}; use one of {', '.join(FORMATS)}")
    return render_report(report, format)
