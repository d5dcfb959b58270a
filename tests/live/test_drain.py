"""`--without NODE`"""

from functools import partial

import pytest

from tests.live.objects import (
    BLOCKED,
    HOSTNAME,
    MASTER,
    MOUNTS,
    OUTAGE,
    PENDING,
    REQUIRED,
    SPREAD,
    UNKNOWN,
    VOTERS,
    ZONE,
    apart,
    budget,
    changed,
    disk,
    node,
    nodes,
    owned_by,
    pod,
    sized,
    thing,
    with_port,
    workload,
)

ROOT_CA = "kube-root-ca.crt"


def status(allowed, desired, generation=2):
    return {
        "disruptionsAllowed": allowed,
        "desiredHealthy": desired,
        "observedGeneration": generation,
    }


@pytest.mark.parametrize(
    ("on", "budgets", "errors"),
    [
        ("a1 b1", [], set()),
        ("a2 a2", [budget(minAvailable=2)], set()),
        ("a1 b1", [budget(minAvailable=1)], set()),
        ("a1 b1", [budget(minAvailable=2)], {BLOCKED}),
        ("a1 b1 b2", [budget(minAvailable="67%")], {BLOCKED}),
        ("a1 b1", [budget()], {BLOCKED}),
        ("a1 b1!", [budget(maxUnavailable=1)], {BLOCKED}),
        ("a1 b1", [budget(minAvailable=1), budget("second", minAvailable=1)], {BLOCKED}),
        ("a1! b1", [budget(minAvailable=1)], set()),
        ("a1! b1!", [budget(minAvailable=1)], {BLOCKED}),
        ("a1! b1!", [budget(minAvailable=1, unhealthyPodEvictionPolicy="AlwaysAllow")], set()),
        ("a1 b1", [budget(minAvailable=1, status=status(0, 1))], {BLOCKED}),
        ("a1 b1", [budget(minAvailable=1, status=status(0, 2, generation=1))], set()),
        ("a1 gone", [budget(minAvailable=1, status=status(1, 1))], {BLOCKED}),
        ("a1 a1", [budget(maxUnavailable=1)], set()),
        ("a1 a1", [], {OUTAGE}),
        ("a1 b1!", [], {OUTAGE}),
    ],
)
def test_budgets(drain, on, budgets, errors):
    assert drain(*workload(on), *budgets).errors == errors


LARGE = [{"name": "app", "resources": {"requests": {"cpu": "2"}}}]


@pytest.mark.parametrize(
    ("spec", "others", "obstacle"),
    [
        ({"nodeSelector": {ZONE: "a"}}, [], "nodeSelector"),
        ({"nodeSelector": {ZONE: "a"}}, [node("a2", unschedulable=True)], "cordon"),
        ({"containers": LARGE}, [], "room"),
        ({"topologySpreadConstraints": [SPREAD]}, [], "topologySpreadConstraints"),
        (MOUNTS, disk(csi={"driver": "ebs.csi.aws.com"}), "volume's zone"),
        (apart(), [], "its podAntiAffinity"),
        ({}, [pod("loner", "b1", spec=apart())], "another pod's podAntiAffinity"),
        (apart(ZONE, "db", "podAffinity"), [pod("db", "a1", phase="Failed")], "its podAffinity"),
    ],
)
def test_a_budget_waits_for_a_replacement_with_nowhere_to_go(drain, spec, others, obstacle):
    objects = [*workload("a1 a1 b1 b1", spec=spec), budget(maxUnavailable=1), *others]
    run = drain(*objects, cluster=nodes("a1 b1"))
    assert run.errors == {BLOCKED}
    assert obstacle in run.text
    if "podAffinity" not in str(spec) and "volumes" not in spec:
        assert drain(*objects, cluster=nodes("a1 a3 a4 b1")).status == 0


def beside(*apps, key=ZONE):
    terms = [{"topologyKey": key, "labelSelector": {"matchLabels": {app: "yes"}}} for app in apps]
    return {"affinity": {"podAffinity": {REQUIRED: terms}}}


def labelled(name, on, *labels, **options):
    return workload(on, name, labels={"app": name, **dict.fromkeys(labels, "yes")}, **options)


#: The affinity of a pod that has the label `web`, the other pods, and whether it finds a node.
AFFINITIES = {
    "one pod matches both terms": (beside("db", "cache"), labelled("x", "b1", "db", "cache"), True),
    "two pods match a term each": (
        beside("db", "cache"),
        [*labelled("x", "b1", "db"), *labelled("y", "b1", "cache")],
        False,
    ),
    "it is the first of its kind": (beside("web"), [], True),
    "it matches only one of its terms": (beside("web", "db"), labelled("x", "b1", "db"), False),
    "it is the first, and no node has the label": (beside("web", key="rack"), [], False),
}


@pytest.mark.parametrize("name", AFFINITIES)
def test_pod_affinity_counts_only_a_pod_that_matches_every_term(drain, name):
    spec, others, finds_a_node = AFFINITIES[name]
    run = drain(*labelled("web", "a1", "web", spec=spec), *others)
    assert run.errors == (set() if finds_a_node else {OUTAGE})


def test_each_replacement_takes_its_node(drain):
    objects = [*workload("a1 a1 a1", spec=apart()), budget(maxUnavailable=1)]
    assert drain(*objects, cluster=nodes("a1 a2")).errors == {BLOCKED}
    run = drain(*objects, cluster=nodes("a1 a2 a3"))
    assert (run.status, run.warnings) == (0, {PENDING})


def test_an_ownerless_pod_blocks_unless_it_is_static_or_finished(drain):
    assert drain(pod("bare", "a1")).errors == {BLOCKED}
    static = pod("static", "a1", annotations={"kubernetes.io/config.mirror": "x"})
    daemon = pod("agent", "a1", owned_by("DaemonSet", "agent"), {"app": "web"})
    done = pod("done", "a1", phase="Succeeded")
    assert drain(static, daemon, done, budget(minAvailable=5)).data["findings"] == []


def test_one_pod_moves_with_a_warning(drain):
    run = drain(*workload("a1", spec={"volumes": [{"name": "tmp", "emptyDir": {}}]}))
    assert (run.status, run.warnings) == (0, {OUTAGE})
    assert "kubectl drain a1 --ignore-daemonsets --delete-emptydir-data" in run.text
    assert not drain(*workload("a1", annotations={"reslint/singleton": "SQLite"})).warnings


def test_pods_needed(drain):
    assert drain(*workload("a1 b1", annotations={"reslint/pods-needed": "2"})).errors == {OUTAGE}


def test_cloudnative_pg_moves_its_primary(drain):
    primary = budget("db-primary", "db", minAvailable=2)
    primary["metadata"]["ownerReferences"] = owned_by("Cluster", "db", "postgresql.cnpg.io/v1")
    assert drain(*workload("a1 b1", "db"), primary).warnings == {BLOCKED}
    assert drain(*workload("a1", "db"), primary).errors == {BLOCKED}
    notes = {"reslint/pods-needed": "2"}
    assert drain(*workload("a1 b1", "db", annotations=notes), primary).errors == {OUTAGE}


@pytest.mark.parametrize(("is_ready", "errors"), [(True, set()), (False, {OUTAGE})])
def test_the_last_api_server_beside_an_etcd_on_other_nodes(drain, is_ready, errors):
    members = nodes("b1 b2 b3", labels={"node-role.kubernetes.io/etcd": "true"})
    cluster = [node("a1", labels=MASTER), node("a2", is_ready, labels=MASTER), *members]
    assert drain(*workload("b1"), cluster=cluster).errors == errors


@pytest.mark.parametrize(
    "others",
    [
        [pod("bare", "a1", namespace="other")],
        workload("a1 a1 b1", kind="StatefulSet", annotations=VOTERS, namespace="other"),
    ],
)
def test_a_namespace_does_not_speak_for_the_node(verify, others):
    objects = [*nodes(), *workload("a1 b1"), *others]
    run = verify(objects, "--without", "a1", "-n", "shop")
    assert run.status == 0
    assert "Other namespaces stand in the way" in run.text
    assert "a1 can be drained" not in run.text


def test_one_pod_with_nowhere_to_go_is_an_outage(drain):
    pinned = {"nodeSelector": {HOSTNAME: "a1"}}
    run = drain(*workload("a1", spec=pinned))
    assert (run.errors, run.warnings) == ({OUTAGE}, set())
    assert "would not start: its nodeSelector" in run.text
    for options in (
        {"annotations": {"reslint/singleton": "SQLite"}},
        {"labels": {"app": "rook-ceph-osd"}},
    ):
        run = drain(*workload("a1", spec=pinned, **options))
        assert (run.status, PENDING in run.warnings) == (0, True)


def test_an_unknown_that_holds_nothing_up_is_a_warning(drain):
    run = drain(*workload("a1 b1", spec={"schedulerName": "volcano"}))
    assert (run.status, run.warnings) == (0, {PENDING})
    assert not drain(*workload("a1 b1", spec={"schedulerName": "default-scheduler"})).warnings


def test_a_dead_node_gets_a_command_that_ends(drain):
    run = drain(*workload("a1 b1"), cluster=[node("a1", ready=False), *nodes("b1 b2")])
    assert "--skip-wait-for-delete-timeout" in run.text


def ended(on, kind="Job", api_version="batch/v1"):
    return pod("j", on, owned_by(kind, "migrate", api_version), {"app": "web"}, phase="Succeeded")


FAILED = status(0, 0, None) | {"conditions": [{"reason": "SyncFailed"}]}


@pytest.mark.parametrize(
    ("others", "errors"),
    [
        ([ended("b1"), budget(maxUnavailable=1)], {BLOCKED}),
        ([ended("b1"), budget(minAvailable="50%", status=status(1, 1))], {BLOCKED}),
        ([budget(maxUnavailable=1, status=FAILED)], {BLOCKED}),
        ([ended("b1"), budget(minAvailable=1)], set()),
        ([ended("a1"), budget(maxUnavailable=1, status=FAILED)], set()),
        ([ended("b1", "Workflow", "argoproj.io/v1"), budget(maxUnavailable=1)], {UNKNOWN}),
    ],
)
def test_a_budget_that_selects_a_finished_pod(drain, others, errors):
    assert drain(*workload("a1 b1"), *others).errors == errors


@pytest.mark.parametrize(("healthy", "errors"), [(0, {BLOCKED}), (1, set())])
def test_an_unready_pod_is_held_by_the_last_status_of_a_failed_budget(drain, healthy, errors):
    last = FAILED | {"desiredHealthy": 1, "currentHealthy": healthy}
    assert drain(*workload("a1! b1"), budget(maxUnavailable=1, status=last)).errors == errors


def on_nodes(*names):
    term = {"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": names}]}
    return {"nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}}


@pytest.mark.parametrize(
    ("storage", "errors"),
    [
        ([], {UNKNOWN}),
        (disk()[:1], {UNKNOWN}),
        (disk(csi={"driver": "ebs.csi.aws.com"}), set()),
        (disk(nfs={"path": "/"}), set()),
        (disk(local={"path": "/d"}, **on_nodes("a1")), {OUTAGE}),
        (disk(csi={"driver": "linstor"}, **on_nodes("a1", "b1")), set()),
        (disk(hostPath={"path": "/d"}), {OUTAGE}),
    ],
)
def test_the_only_pod_needs_its_volume_shown(drain, storage, errors):
    run = drain(*workload("a1", spec=MOUNTS), *storage)
    assert run.errors == errors
    assert ("Add pvc,pv" in run.text) == ("Cannot tell" in run.text) == (errors == {UNKNOWN})


def test_a_volumes_zone_label_binds_only_where_nodes_have_zones(drain):
    claim, volume = disk(csi={"driver": "ebs.csi.aws.com"})
    volume["metadata"]["labels"] = {ZONE: "a"}
    objects = [*workload("a1", spec=MOUNTS), claim, volume]
    assert drain(*objects, cluster=nodes("a1 b1")).errors == {OUTAGE}
    assert drain(*objects, cluster=nodes("a1 b1", zoned=False)).errors == set()


def test_a_disk_stays_with_the_pod_that_the_budget_holds_back(drain):
    objects = [*workload("a1 a1", spec=MOUNTS), budget(maxUnavailable=1)]
    assert drain(*objects, *disk(csi={"driver": "ebs.csi.aws.com"})).errors == {BLOCKED}
    assert drain(*objects, *disk(nfs={"path": "/"})).status == 0


def by_namespace_label():
    spec = apart(app="other")
    spec["affinity"]["podAntiAffinity"][REQUIRED][0]["namespaceSelector"] = {
        "matchLabels": {"team": "a"}
    }
    return spec


def operated(on):
    """A StatefulSet, its pods, and the custom resource that is judged in its place."""
    api_version, labels = "acid.zalan.do/v1", {"application": "spilo", "cluster-name": "db"}
    labels |= {"app": "web", "controller-revision-hash": "1"}
    owners = owned_by("postgresql", "db", api_version)
    made = workload(on, "db", "StatefulSet", labels=labels, ownerReferences=owners)
    return [*made, thing(api_version, "postgresql", "db", {"numberOfInstances": len(on.split())})]


OLD_REVISION = workload("a1", kind="StatefulSet", labels={"controller-revision-hash": "1"})


@pytest.mark.parametrize(
    ("objects", "says"),
    [
        (workload("a1", spec={"schedulerName": "volcano"}), "volcano"),
        ([*workload("a1 a1", spec={"schedulerName": "x"}), budget(minAvailable=1)], "scheduler"),
        (workload("a1", spec={"resourceClaims": [{"name": "gpu"}]}), "devices"),
        (workload("a1", spec={"schedulingGates": [{"name": "g"}]}), "schedulingGates"),
        (workload("a1", spec={"tolerations": [{"operator": "Exists"}]}), "cordon"),
        (workload("a1", spec=by_namespace_label()), "Add ns"),
        (workload("a1 b1")[1:], "Add deployment.apps,pdb"),
        ([pod("db", "a1", owned_by("Db", "db", "x.example/v1"))], "Add db.x.example"),
        (changed(workload("", replicas=2), "status.readyReplicas", 2) + workload("b1", "x"), "-A"),
        (changed(OLD_REVISION, "status.updateRevision", "2"), "newer template"),
        (changed(operated("a1"), "status.updateRevision", "2"), "newer template"),
        (workload("a1 b1", annotations={"reslint/pods-needed": "two"}), "cannot be read"),
    ],
)
def test_no_yes_on_a_guess(drain, objects, says):
    run = drain(*objects)
    assert run.errors == {UNKNOWN} and says in run.text


def test_a_snapshot_of_one_namespace_does_not_speak_for_a_real_node(drain):
    cluster = changed(nodes(), "status.images", [{"names": ["pause"]}])
    assert drain(*workload("a1 b1"), cluster=cluster).errors == {UNKNOWN}
    dns = workload("b1", "dns", namespace="kube-system")
    assert drain(*workload("a1 b1"), *dns, cluster=cluster).status == 0


def test_a_replacement_that_would_preempt(drain):
    full = workload("b1", "batch", spec=sized(3))
    for priority, errors in ((0, set()), (1000, {OUTAGE})):
        urgent = workload("a1 b1", spec=sized(1, priority=priority))
        assert drain(*full, *urgent, cluster=nodes("a1 b1")).errors == errors


@pytest.mark.parametrize(
    ("holder", "errors"),
    [
        (with_port(hostPort=80), {OUTAGE}),
        (with_port() | {"hostNetwork": True}, {OUTAGE}),
        (with_port(hostPort=80, protocol="UDP"), set()),
        (with_port(), set()),
    ],
)
def test_host_ports(drain, holder, errors):
    objects = [*workload("a1", spec=with_port(hostPort=80)), *workload("b1", "edge", spec=holder)]
    assert drain(*objects, cluster=nodes("a1 b1")).errors == errors


def quota(pods):
    return thing("v1", "ResourceQuota", "q", {"hard": {"pods": str(pods)}})


def named(kind, *names):
    return [thing("v1", kind, name, {}) for name in names]


def enforcing(level):
    labels = {"pod-security.kubernetes.io/enforce": level}
    return thing("v1", "Namespace", "shop", {}, None, labels=labels)


def limit_range(**item):
    return thing("v1", "LimitRange", "sizes", {"limits": [{"type": "Container", **item}]})


PROJECTED = {"volumes": [{"projected": {"sources": [{"configMap": {"name": "c"}}]}}]}
CLASS, CONFIG = {"priorityClassName": "high"}, {"volumes": [{"configMap": {"name": "c"}}]}


@pytest.mark.parametrize(
    ("spec", "refusing", "admitting"),
    [
        ({}, [quota(1)], [quota(2)]),
        (CLASS, named("PriorityClass", "system-cluster-critical"), []),
        (CONFIG, named("ConfigMap", ROOT_CA), named("ConfigMap", ROOT_CA, "c")),
        (PROJECTED, named("ConfigMap", ROOT_CA), []),
        ({"serviceAccountName": "a"}, named("ServiceAccount", "default"), []),
        ({"runtimeClassName": "r"}, named("RuntimeClass", "x"), named("RuntimeClass", "r")),
        ({}, [enforcing("restricted")], [enforcing("baseline")]),
        (sized(1), [limit_range(max={"cpu": "500m"})], [limit_range(max={"cpu": "1"})]),
        ({}, [limit_range(type="Pod", min={"cpu": "1"})], [limit_range(min={"cpu": "1"})]),
    ],
)
def test_a_replacement_that_is_never_created_or_started(drain, spec, refusing, admitting):
    objects = [*workload("a1 a1", spec=spec), budget(maxUnavailable=1)]
    assert drain(*objects, *refusing).errors == {BLOCKED}
    assert drain(*objects, *admitting).status == 0


def test_a_replacement_gets_its_namespaces_node_selector(drain):
    for zone, errors in (("b", set()), ("c", {OUTAGE})):
        notes = {"openshift.io/node-selector": f"{ZONE}={zone}"}
        namespace = thing("v1", "Namespace", "shop", {}, None, annotations=notes)
        assert drain(*workload("a1"), namespace).errors == errors


def test_a_refused_replacement_is_an_outage_of_a_singleton_too(drain):
    for notes in ({}, {"reslint/singleton": "SQLite"}):
        run = drain(*workload("a1", annotations=notes), enforcing("restricted"))
        assert run.errors == {OUTAGE} and "enforces the restricted level" in run.text
    run = drain(*workload("a1 b1"), enforcing("restricted"))
    assert (run.status, run.warnings) == (0, {PENDING})


def test_pod_security_sees_an_injected_sidecar(drain):
    owner, running = workload("a1")
    proxy = {"name": "init", "securityContext": {"capabilities": {"add": ["NET_ADMIN"]}}}
    injected = changed([running], "spec.initContainers", [proxy])
    assert drain(owner, *injected, enforcing("baseline")).errors == {OUTAGE}


def test_a_replacement_gets_todays_defaults(drain):
    owner, running = workload("a1")
    large = changed([running], "spec.containers", sized(2)["containers"])
    lowered = limit_range(max={"cpu": "1"})
    assert drain(owner, *large, lowered).errors == {OUTAGE}
    note = {"kubernetes.io/limit-ranger": "LimitRanger plugin set: cpu request for container app"}
    assert drain(owner, *changed(large, "metadata.annotations", note), lowered).status == 0


@pytest.mark.parametrize(("ready", "errors"), [(3, {UNKNOWN}), (2, set()), (1, set())])
def test_every_ready_pod_must_be_shown(drain, ready, errors):
    objects = changed(workload("b1 b2", replicas=3), "status.readyReplicas", ready)
    assert drain(*objects).errors == errors


def test_selecting_other_rules_gives_no_yes(verify):
    objects = [*nodes(), *workload("a1 a1")]
    for rule in ("live-one-zone", BLOCKED):
        run = verify(objects, "--without", "a1", "--select", rule)
        assert (run.status, run.errors) == (1, {OUTAGE})
    assert verify(objects, "--without", "a1", "--ignore", OUTAGE).status == 0


@pytest.mark.parametrize("make", [partial(workload, kind="StatefulSet"), operated])
def test_a_stateful_set_waits_for_its_earlier_pods(drain, make):
    objects = [*make("b1! a1 a1"), budget(minAvailable=1)]
    assert drain(*objects).errors == {BLOCKED}
    assert drain(*changed(objects, "spec.podManagementPolicy", "Parallel")).status == 0


def test_a_template_that_names_the_node(drain):
    assert drain(*workload("a1", spec={"nodeName": "a1"})).errors == {OUTAGE}


def webhook(on, name="hook", covers="shop", resource="pods", spec=None, **fields):
    """Its configuration, its Service and its pods, in a namespace of its own name."""
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["*"], "resources": [resource]}
    entry = {
        "name": name,
        "rules": [rule],
        "clientConfig": {"service": {"namespace": name, "name": name}},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": covers}},
        **fields,
    }
    config = thing("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", name, None)
    service = thing("v1", "Service", name, {"selector": {"app": name}}, name)
    notes = {"reslint/singleton": "It may pause"} if spec else {}
    pods = workload(on, name, spec=spec, namespace=name, annotations=notes)
    return [config | {"webhooks": [entry]}, service, *pods]


def only_if(expression):
    return webhook("b1!", matchConditions=[{"name": "c", "expression": expression}])


API_SERVICE = thing("v1", "Service", "kubernetes", {}, "default")
ONE_AT_A_TIME = changed([budget("hook", "hook", maxUnavailable=1)], "metadata.namespace", "hook")
WEBHOOKS = {
    "up": (webhook("b1"), set()),
    "down": (webhook("b1!"), {OUTAGE}),
    "scaled to zero": (webhook(""), {OUTAGE}),
    "down, and fails open": (webhook("b1!", failurePolicy="Ignore"), set()),
    "down, for another namespace": (webhook("b1!", covers="other"), set()),
    "down, for another resource": (webhook("b1!", resource="pods/exec"), set()),
    "down, for bindings": (webhook("b1!", resource="pods/binding"), {OUTAGE}),
    "down, for evictions": (webhook("b1!", resource="pods/eviction"), {BLOCKED}),
    "drained, for evictions": (webhook("a1", resource="pods/eviction"), {BLOCKED}),
    "half drained, for evictions": (webhook("a1 b1", resource="pods/eviction"), set()),
    "drained, for its own evictions": (
        webhook("a1", covers="hook", resource="pods/eviction"),
        set(),
    ),
    "drained under a budget, for evictions": (
        [*webhook("a1 a1", resource="pods/eviction"), *ONE_AT_A_TIME],
        set(),
    ),
    "spared by a condition": (only_if("request.namespace != 'shop'"), set()),
    "chosen by a condition": (only_if("request.namespace == 'shop'"), {OUTAGE}),
    "namespaces not shown": (
        webhook("b1!", namespaceSelector={"matchLabels": {"mesh": "on"}}),
        {UNKNOWN},
    ),
    "by URL": (webhook("b1!", clientConfig={"url": "https://hook.example"}), set()),
    "Services not shown": (webhook("")[:1], {UNKNOWN}),
    "its Service is gone": ([webhook("")[0], API_SERVICE], {OUTAGE}),
    "moves": (webhook("a1"), set()),
    "cannot move": (webhook("a1", spec={"nodeSelector": {HOSTNAME: "a1"}}), {OUTAGE}),
    "may not move": (webhook("a1", spec={"schedulerName": "volcano"}), {UNKNOWN}),
    "covers itself": (webhook("a1", covers="hook"), {OUTAGE}),
    "covers itself, under a budget": ([*webhook("a1 a1", covers="hook"), *ONE_AT_A_TIME], set()),
    "covers another": ([*webhook("a1", covers="x"), *webhook("a1", "x")], set()),
    "two cover each other": ([*webhook("a1", covers="x"), *webhook("a1", "x", "hook")], {OUTAGE}),
}


@pytest.mark.parametrize("name", WEBHOOKS)
def test_a_webhook_that_fails_closed(drain, name):
    objects, errors = WEBHOOKS[name]
    assert drain(*workload("a1"), *objects).errors == errors


def test_one_budget_over_two_workloads_is_spent_in_the_worst_order(drain):
    def part(on, name, **spec):
        return workload(on, name, labels={"app": "web", "part": name}, spec=spec)

    first, second = part("a1 a1", "x"), part("a1 a1 b1", "y")
    assert drain(*second, *first, budget(maxUnavailable=2)).errors == {OUTAGE}
    pinned = part("a1 b1", "x", nodeSelector={HOSTNAME: "a1"})
    assert drain(*second, *pinned, budget(maxUnavailable=1)).errors == {BLOCKED}


def test_what_kubectl_refuses_before_it_evicts(drain):
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "c", "uid": "1"}
    assert drain(pod("owned", "a1", [owner])).errors == {BLOCKED}
    agent = pod("agent", "a1", owned_by("DaemonSet", "agent"))
    assert drain(agent, thing("apps/v1", "DaemonSet", "other", {})).errors == {BLOCKED}
    assert drain(agent, thing("apps/v1", "DaemonSet", "agent", {})).status == 0
