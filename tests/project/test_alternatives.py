"""Which targets are alternatives, which of them run together, and whose copy of an object holds."""

import pytest

from reslint.project.project import Project
from tests.project.clusters import (
    ZONE,
    app,
    budget,
    check,
    errors,
    large,
    pools,
    repository,
    resource,
    run,
    verdicts,
    write,
)

TOO_SMALL = [("pool-capacity", "scaleway-multi-az")]
SELECTOR = "scheduler.alpha.kubernetes.io/node-selector"
ENFORCE = "pod-security.kubernetes.io/enforce"


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def priority(value=1000, **fields):
    return resource("PriorityClass", "high", api="scheduling.k8s.io/v1", value=value, **fields)


def binding(namespace):
    group = "rbac.authorization.k8s.io"
    role = {"apiGroup": group, "kind": "ClusterRole", "name": "view"}
    subjects = [{"kind": "ServiceAccount", "name": "default", "namespace": namespace}]
    return resource("ClusterRoleBinding", "v", api=f"{group}/v1", roleRef=role, subjects=subjects)


def limits(memory):
    spec = {"limits": [{"type": "Container", "max": {"memory": memory}}]}
    return resource("LimitRange", "limits", "shop", spec=spec)


def quota(pods):
    return resource("ResourceQuota", "quota", "shop", spec={"hard": {"pods": pods}})


def namespace(**metadata):
    found = resource("Namespace", "shop")
    found["metadata"] |= metadata
    return found


def together():
    """Return, for each simulation, the targets that are reported from it."""
    project = Project.load(".")
    [cluster] = project.read(project.find()).clusters
    return sorted(" ".join(sorted(r.target for r in found)) for found in cluster.combinations())


@pytest.mark.parametrize(
    ("ours", "theirs"), [(priority(), priority(description="a")), (binding("a"), binding("b"))]
)
def test_a_difference_without_bearing_leaves_one_simulation(ours, theirs):
    targets = {"web": [*large("web"), ours], "pay": [*large("pay"), theirs]}
    repository(targets, cluster={"pools": pools()})
    assert errors(check()) == TOO_SMALL
    assert together() == ["pay web"]


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("lenient", "strict"),
    [
        (limits("1Gi"), limits("64Mi")),
        (quota("50"), quota("0")),
        (namespace(labels={ENFORCE: "baseline"}), namespace(labels={ENFORCE: "restricted"})),
    ],
)
def test_each_sees_its_own_copy_and_a_third_the_stricter(lenient, strict, step):
    targets = {"a": [*app("a"), lenient], "b": [*app("b"), strict], "c": app("c")}
    repository(dict(list(targets.items())[::step]))
    assert verdicts(check()) == {("a", "a"): "survives", ("b", "b"): "down", ("c", "c"): "down"}
    assert verdicts(check("c.yaml")) == {("c", "c"): "down"}


@pytest.mark.parametrize("step", [1, -1])
def test_an_unused_copy_of_a_priority_class_does_not_hide_preemption(step):
    web = app("web", cpu="1", priorityClassName=None)
    hog = app("hog", cpu="3500m", affinity=None, topologySpreadConstraints=None)
    targets = {"web": [*web, priority(0)], "hog": [*hog, priority()]}
    repository(dict(list(targets.items())[::step]), cluster={"pools": pools(1)})
    assert verdicts(check())["web", "web"] != "survives"


def test_a_note_names_the_object_that_makes_alternatives_on_known_nodes():
    targets = {"a": app("web"), "b": app("web"), "c": [budget("pay")], "d": app("pay")}
    repository(targets, cluster={"pools": pools()})
    assert [note for note in check()["notes"] if "alternatives" in note] == [
        "a and b are taken for alternatives, which do not add up on the nodes:"
        " each defines Deployment shop/web. The same goes for 1 more set of targets."
    ]
    repository(targets)
    assert "alternatives" not in run("check", "--targets").output


@pytest.mark.parametrize("place", ["before", "after", "given"])
@pytest.mark.parametrize(
    ("metadata", "survives"),
    [
        ({"annotations": {SELECTOR: f"{ZONE}=fr-par-1"}}, False),
        ({"labels": {ENFORCE: "restricted"}}, False),
        ({"annotations": {"owner": "platform"}}, True),
    ],
)
def test_a_bare_namespace_hides_nothing(place, metadata, survives):
    web, platform = {"web": [*app("web"), namespace()]}, {"platform": [namespace(**metadata)]}
    if place == "given":
        write("given.yaml", platform["platform"])
        repository(web, cluster={"objects": "given.yaml"})
    else:
        repository(platform | web if place == "before" else web | platform)
    assert (verdicts(check())["web", "web"] == "survives") is survives


def test_the_namespace_of_another_environment_adds_nothing():
    write("all/prod/web.yaml", [*app("web"), namespace()])
    write("all/staging/web.yaml", [*app("web"), namespace(labels={ENFORCE: "restricted"})])
    assert [workload["verdict"] for workload in check("all")["workloads"]] == ["survives", "down"]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("web-eu web-us pay-us pay-eu", ["pay-eu web-eu", "pay-us web-us"]),
        (
            "web-prod-eu web-prod-us pay-us-production pay-eu-production",
            ["pay-eu-production web-prod-eu", "pay-us-production web-prod-us"],
        ),
        (
            "web-prod-eu web-prod-us pay-staging pay-prod",
            ["pay-prod web-prod-eu", "pay-prod web-prod-us", "pay-staging", "pay-staging"],
        ),
        (
            "web-eu web-us web-asia pay-us pay-eu",
            ["pay-eu web-eu", "pay-us web-us", "web-asia", "web-asia"],
        ),
        ("web-a web-b pay-x pay-y", ["pay-x web-a", "pay-x web-b", "pay-y web-a", "pay-y web-b"]),
    ],
)
def test_alternatives_are_paired_by_name_or_else_in_every_way(names, expected):
    repository({name: app(name[:3]) for name in names.split()}, cluster={"pools": pools()})
    assert together() == expected


def test_unpaired_alternatives_get_their_worst_verdict():
    targets = {"a": large("web"), "b": app("web"), "x": app("pay"), "z": large("pay")}
    repository(targets, cluster={"pools": pools()})
    [finding] = (f for f in check()["findings"] if f["rule"] == "pool-capacity")
    assert [own["target"] for own in finding["stands_for"]] == ["a", "z"]
    assert all(own["message"].endswith("with a and z)") for own in finding["stands_for"])


def test_many_alternatives_are_paired_by_name_and_not_in_every_way():
    names = [f"web-r{n}" for n in range(20)] + [f"pay-r{n}" for n in reversed(range(20))]
    repository({name: app(name[:3]) for name in names}, cluster={"pools": pools()})
    assert together() == sorted(f"pay-r{n} web-r{n}" for n in range(20))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("dev-portal", TOO_SMALL),
        ("the-dev-portal", TOO_SMALL),
        ("tools-dev", []),
        ("dev/tools", []),
    ],
)
def test_a_name_that_may_not_be_an_environment_counts_beside_production(name, expected):
    targets = {"web-prod": large("web"), "web-dev": app("web"), name: large("portal")}
    repository(targets, cluster={"pools": pools()})
    assert errors(check()) == expected


@pytest.mark.parametrize("step", [1, -1])
def test_a_profile_of_its_own_leaves_a_target_on_the_nodes(step):
    targets = {"web": large("web"), "pay": (large("pay"), {"profile": "three-zone"})}
    repository(dict(list(targets.items())[::step]), cluster={"pools": pools()})
    assert errors(check()) == TOO_SMALL
    assert errors(check("web.yaml")) == [("pool-capacity", "web")]


PINNED = {"annotations": {SELECTOR: f"{ZONE}=fr-par-1"}}


@pytest.mark.parametrize(
    ("ours", "theirs", "survives"),
    [
        ("web", "platform", False),
        ("app", "platform", False),
        ("web/prod", "platform", False),
        ("web/prod", "platform/prod", False),
        ("web", "platform/prod", False),
        ("web/prod", "platform/staging", True),
    ],
)
def test_the_namespaces_of_folders_add_up(ours, theirs, survives):
    write(f"all/{ours}/web.yaml", [*app("web"), namespace(labels={"team": "web"})])
    write(f"all/{theirs}/shop.yaml", [namespace(labels={"team": "platform"}, **PINNED)])
    [workload] = check("all")["workloads"]
    assert (workload["verdict"] == "survives") is survives


def test_the_namespace_of_a_folder_that_repeats_the_workload_adds_nothing():
    write("all/blue/web.yaml", [*app("web"), namespace()])
    write("all/green/web.yaml", app("web"))
    write("all/green/shop.yaml", [namespace(**PINNED)])
    assert [w["verdict"] == "survives" for w in check("all")["workloads"]] == [True, False]


def test_a_namespace_replaces_an_earlier_copy_in_its_file():
    write("all/web/web.yaml", [*app("web"), namespace()])
    write("all/platform/shop.yaml", [namespace(**PINNED), namespace(labels={"team": "platform"})])
    assert [workload["verdict"] for workload in check("all")["workloads"]] == ["survives"]


@pytest.mark.parametrize("levels", [("restricted", "baseline"), ("baseline", "restricted")])
def test_of_other_folders_levels_the_stricter_holds(levels):
    write("all/web/web.yaml", [*app("web"), namespace()])
    for folder, level in zip("ab", levels, strict=True):
        write(f"all/{folder}/shop.yaml", [namespace(labels={ENFORCE: level})])
    assert [workload["verdict"] for workload in check("all")["workloads"]] == ["down"]


def test_a_run_of_one_folder_sees_the_namespace_of_another():
    write("all/web/web.yaml", [*app("web"), namespace()])
    write("all/platform/shop.yaml", [namespace(**PINNED)])
    write(".reslint.yaml", [{"targets": [{"name": "all", "path": "all"}]}])
    [workload] = check("all/web")["workloads"]
    assert workload["verdict"] != "survives"


def autoscaler():
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    spec = {"scaleTargetRef": target, "minReplicas": 2, "maxReplicas": 2}
    return resource("HorizontalPodAutoscaler", "web", "shop", "autoscaling/v2", spec=spec)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("names", "surviving"),
    [
        ("web-eu web-us scaling-eu", "web-eu"),
        ("web-prod-eu web-prod-us scaling-prod-eu", "web-prod-eu"),
        ("web-prod-eu web-staging-eu web-prod-us scaling-eu", "web-prod-eu web-staging-eu"),
        ("web-eu web-us web-asia scaling-eu scaling-us", "web-eu web-us"),
        ("web-eu web-us scaling-asia", ""),
        ("web-blue web-green scaling-red", ""),
        ("web-cell1 web-cell2 scaling-cell3", ""),
        ("web-us-east web-eu-east scaling-us-west", ""),
        ("web-eu web-us scaling-eu scaling-tokyo", "web-eu"),
        ("web-eu web-us scaling-eu scaling-default", "web-eu web-us"),
        ("web-eu web-us scaling-tokyo", ""),
        ("web-eu web-us platform-tokyo", ""),
        ("web-eu web-us scaling-lagos", ""),
        ("web-accra web-nairobi scaling-lagos", ""),
        ("web-accra web-lagos scaling-lagos", "web-lagos"),
        ("web-us-east-1 web-us-west-1 scaling-us-east-2", ""),
        ("web-us-east-1 web-us-east-2 scaling-us-east-2", "web-us-east-2"),
        ("web-us-east-1 web-us-east-2 scaling-us-east", "web-us-east-1 web-us-east-2"),
        ("web-us-east-1a web-us-west-1a scaling-us-east-1b", ""),
        ("web-1 web-2 platform-3", ""),
        ("web-prod web-staging scaling-lagos", "web-prod web-staging"),
        ("web-eu web-us scaling-policies", "web-eu web-us"),
        ("web-eu web-us scaling-shop", "web-eu web-us"),
        ("web-eu web-us checkout-autoscalers", "web-eu web-us"),
        ("web-eu web-us scaling-v2", "web-eu web-us"),
        ("web-eu web-us scaling", "web-eu web-us"),
        ("web-eu web-us scaling-web", "web-eu web-us"),
    ],
)
def test_a_target_without_workloads_goes_with_its_namesakes(names, surviving, step):
    web = app("web", replicas=None)
    repository({n: web if n.startswith("web") else [autoscaler()] for n in names.split()[::step]})
    found = verdicts(check())
    assert {name for name, _ in found} == {n for n in names.split() if n.startswith("web")}
    assert {name for name, _ in found if found[name, "web"] == "survives"} == {*surviving.split()}


def test_a_target_without_a_namesake_is_still_judged():
    targets = {"web-eu": app("web"), "web-us": app("web")}
    repository(targets | {"budgets-asia": [budget("web", unavailable=0, name="strict")]})
    assert together() == ["budgets-asia", "web-eu", "web-us"]


@pytest.mark.parametrize("paths", [(), ("api.yaml",)])
def test_a_baseline_records_the_alternatives_beside_which_a_finding_holds(paths):
    def write_targets(*with_budget):
        sides = {n: app("web") + [budget("api")] * (n in with_budget) for n in ("eu", "us")}
        repository({"api": app("api")[:1], **sides}, baseline="known.json")

    write_targets("eu")
    run("check", "--targets", "--write-baseline", "known.json")
    assert not check(*paths)["findings"]
    write_targets("us")
    assert [finding["rule"] for finding in check(*paths)["findings"]] == ["pdb-missing"]


def test_a_namesake_with_workloads_runs_beside_every_alternative():
    targets = {"web-eu": app("web"), "web-us": large("web"), "pay-eu": large("pay")}
    repository(targets, cluster={"pools": pools()})
    assert errors(check()) == TOO_SMALL


@pytest.mark.parametrize(
    ("web", "pay", "is_noted"),
    [
        ("abcde", "wxyz", True),
        ("abcd", "wxyz", False),
        ("abcdefghijklmnopq", "", False),
        ("abcdefghijklmnopq", "abcdefghijklmnopq", False),
        ("abcdefghijklmnopq", "yz", True),
    ],
)
def test_a_note_says_that_not_every_combination_is_judged(web, pay, is_noted):
    repository({f"web-{n}": app("web") for n in web} | {f"pay-{n}": app("pay") for n in pay})
    notes = [note for note in check()["notes"] if "more than 16 combinations" in note]
    assert len(notes) == is_noted
    assert all("pay-" in note for note in notes)


@pytest.mark.parametrize("selectors", [("par-1", None), (None, "par-1"), (None, None)])
@pytest.mark.parametrize("place", ["web", "web/prod"])
def test_each_node_selector_of_other_folders_is_judged(place, selectors):
    write(f"all/{place}/web.yaml", [*app("web"), namespace()])
    for folder, zone in zip("ab", selectors, strict=True):
        selector = f"{ZONE}=fr-{zone}" if zone else "kubernetes.io/os=linux"
        write(f"all/{folder}/shop.yaml", [namespace(annotations={SELECTOR: selector})])
    [workload] = check("all")["workloads"]
    assert (workload["verdict"] == "survives") is not any(selectors)


def test_unpaired_folders_are_judged_in_every_way_too():
    targets = {"web/a": large("web"), "web/b": app("web"), "pay/x": app("pay")}
    for name, objects in (targets | {"pay/z": large("pay")}).items():
        write(f"all/{name}/app.yaml", objects)
    write(".reslint.yaml", [{"cluster": {"pools": pools()}}])
    [finding] = (f for f in check("all")["findings"] if f["rule"] == "pool-capacity")
    assert [own["object"]["name"] for own in finding["stands_for"]] == ["pay", "web"]


def serving(name, replicas, label="web"):
    """A workload of its own name, whose pods have the label `tier`."""
    made = app(name, replicas=replicas)
    template = made[0]["spec"]["template"]
    template["metadata"] = {"labels": {"app": name, "tier": label}}
    return made


def front_door(port=80, label="web"):
    spec = {"type": "NodePort", "selector": {"tier": label}, "ports": [{"port": port}]}
    return resource("Service", "door", "shop", spec=spec)


def doors(report):
    return {own["target"]: own["verdict"] for own in report["entry_points"]}


CANARIES = {"canary-dev": serving("canary", 2), "canary-staging": serving("canary", 2)}


@pytest.mark.parametrize(
    ("targets", "expected"),
    [
        (
            {"a": [*serving("a", 1), front_door()], "b": [*serving("b", 2), front_door(81)]},
            {"a": "at-risk", "b": "survives"},
        ),
        (
            {"prod": [*serving("a", 1), front_door()], "dev": [*serving("b", 2), front_door()]},
            {"prod": "at-risk", "dev": "survives"},
        ),
        (
            {"blue": [*serving("a", 1), front_door()], "green": [*serving("b", 2), front_door()]},
            {"green": "survives"},
        ),
        (
            {"web-prod": [*serving("a", 1), front_door()], "web-dev": serving("a", 2), **CANARIES},
            {"web-prod": "at-risk"},
        ),
        (
            {"web-prod": serving("a", 1), "web-dev": serving("a", 2), "edge": [front_door()]}
            | CANARIES,
            {"edge": "at-risk"},
        ),
        (
            {"api-prod": app("api"), "api-dev": app("api"), "edge": [front_door()], **CANARIES},
            {"edge": "survives"},
        ),
    ],
)
def test_no_service_leads_to_the_pods_of_another_environments_target(targets, expected):
    repository(targets)
    assert doors(check()) == expected


def test_a_webhook_that_only_another_environment_would_serve_is_reported():
    hook = {
        "name": "a.example.com",
        "clientConfig": {"service": {"name": "door", "namespace": "shop"}},
        "rules": [
            {"operations": ["*"], "apiGroups": [""], "apiVersions": ["*"], "resources": ["pods"]}
        ],
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    group = "admissionregistration.k8s.io/v1"
    webhook = resource("ValidatingWebhookConfiguration", "a", api=group, webhooks=[hook])
    prod = [*app("api"), front_door(), webhook]
    repository({"api-prod": prod, "api-dev": app("api"), **CANARIES})
    findings = check()["findings"]
    assert {own["target"] for own in findings if own["object"]["name"] == "door"} == {"api-prod"}
    assert not [own for own in findings if own["object"]["name"] == "canary"]
