"""The shapes and near misses of faults that public incident reports tell of."""

import pytest
import yaml

from reslint import api
from tests.check.support import severities
from tests.manifests import (
    LABELS,
    VOLUMES,
    autoscaler,
    budget,
    claim,
    deployment,
    dump,
    findings,
    other,
)
from tests.support import reslint

ERROR, WARNING, QUIET = ["error"], ["warning"], []
HOOK, POLICY = "helm.sh/hook", "helm.sh/hook-delete-policy"
DELETED = {HOOK: "pre-install,pre-upgrade", POLICY: "before-hook-creation, hook-succeeded"}


def cases(table):
    return pytest.mark.parametrize(("objects", "expected"), table.values(), ids=table)


def annotated(made, annotations):
    return {**made, "metadata": {**made["metadata"], "annotations": annotations}}


def named(made, name):
    return {**made, "metadata": {**made["metadata"], "name": name}}


def pods(kind="Deployment", on_pods=None, spec=None, **pod_spec):
    made = deployment(**pod_spec) | {"kind": kind}
    made["spec"]["template"]["metadata"]["annotations"] = on_pods
    made["spec"] |= spec or {}
    if kind == "DaemonSet":
        del made["spec"]["replicas"]
    if kind == "Rollout":
        made["apiVersion"] = "argoproj.io/v1alpha1"
    return made


def container(**fields):
    return [{"name": "app", "image": "app", **fields}]


def job(**pod_spec):
    template = pods(restartPolicy="Never", **pod_spec)["spec"]["template"]
    return other("batch/v1", "Job", "migrate", spec={"template": template})


def cron_job(**pod_spec):
    spec = {"schedule": "@daily", "jobTemplate": {"spec": job(**pod_spec)["spec"]}}
    return other("batch/v1", "CronJob", "tidy", spec=spec)


def scaled_object(target="web", **spec):
    spec = {"scaleTargetRef": {"name": target}, "minReplicaCount": 4, **spec}
    return other("keda.sh/v1alpha1", "ScaledObject", target, spec=spec)


def vertical(**spec):
    spec = {"targetRef": {"kind": "Deployment", "name": "web"}, **spec}
    return other("autoscaling.k8s.io/v1", "VerticalPodAutoscaler", spec=spec)


def canary():
    made, labels = named(deployment(), "canary"), {**LABELS, "track": "canary"}
    made["spec"]["selector"] = {"matchLabels": labels}
    made["spec"]["template"]["metadata"]["labels"] = labels
    return made


HPA = autoscaler(4, 8)
TAKEOVER = annotated(
    scaled_object(advanced={"horizontalPodAutoscalerConfig": {"name": "web"}}),
    {"scaledobject.keda.sh/transfer-hpa-ownership": "true"},
)
MEMORY_ONLY = {"containerPolicies": [{"containerName": "*", "controlledResources": ["memory"]}]}
BY_CPU = [{"type": "cpu", "metricType": "Utilization", "metadata": {"value": "70"}}]


@cases(
    {
        "two HPAs": ([deployment(), HPA, named(HPA, "memory")], ERROR),
        "an HPA and KEDA": ([deployment(), HPA, scaled_object()], ERROR),
        "two ScaledObjects": ([deployment(), scaled_object(), named(scaled_object(), "b")], ERROR),
        "an autoscaled canary": ([deployment(), HPA, canary(), scaled_object("canary")], ERROR),
        "a canary with a fixed count": ([deployment(), HPA, canary()], QUIET),
        "KEDA takes the HPA over": ([deployment(), HPA, TAKEOVER], QUIET),
        "an HPA for a test": ([deployment(), HPA, annotated(named(HPA, "b"), {HOOK: "test"})], []),
        "below the minimum": ([deployment(3), HPA], WARNING),
        "zero under KEDA": ([deployment(0), scaled_object()], WARNING),
        "KEDA may idle": ([deployment(1), scaled_object(idleReplicaCount=0)], QUIET),
        "at the minimum": ([deployment(4), HPA], QUIET),
        "no count": ([deployment(None), HPA], QUIET),
        "resized": ([deployment(), HPA, vertical()], WARNING),
        "resized under KEDA": ([deployment(), scaled_object(triggers=BY_CPU), vertical()], WARNING),
        "scaled by a queue": ([deployment(), scaled_object(), vertical()], QUIET),
        "only advised": ([deployment(), HPA, vertical(updatePolicy={"updateMode": "Off"})], QUIET),
        "another resource": ([deployment(), HPA, vertical(resourcePolicy=MEMORY_ONLY)], QUIET),
    }
)
def test_autoscaler_conflict(objects, expected):
    assert severities("autoscaler-conflict", *objects) == expected


def hook(kind, annotations=DELETED, **fields):
    return annotated(other("v1", kind, **fields), annotations)


ACCOUNT, WEB = deployment(serviceAccountName="web"), {"name": "web"}
FROM_SECRET = deployment(containers=container(envFrom=[{"secretRef": WEB}]))
KEY = [{"name": "A", "valueFrom": {"configMapKeyRef": {**WEB, "key": "a"}}}]
ARGO = {
    "argocd.argoproj.io/hook": "PreSync",
    "argocd.argoproj.io/hook-delete-policy": "HookSucceeded",
}


def mounting(**source):
    return deployment(volumes=[{"name": "files", **source}])


def external_secret(**target):
    made = hook("ExternalSecret", spec={"target": {**WEB, **target}})
    return named(made, "vault") | {"apiVersion": "external-secrets.io/v1"}


@cases(
    {
        "envFrom": ([FROM_SECRET, hook("Secret")], ERROR),
        "an init container's key": (
            [deployment(initContainers=container(env=KEY)), hook("ConfigMap")],
            ERROR,
        ),
        "a volume": ([mounting(secret={"secretName": "web"}), hook("Secret", ARGO)], ERROR),
        "projected": ([mounting(projected={"sources": [{"secret": WEB}]}), hook("Secret")], ERROR),
        "a claim": ([deployment(volumes=VOLUMES), annotated(claim(), DELETED)], ERROR),
        "a class": ([deployment(priorityClassName="web"), hook("PriorityClass")], ERROR),
        "a pull secret": ([deployment(imagePullSecrets=[WEB]), hook("Secret")], ERROR),
        "a CronJob": ([cron_job(serviceAccountName="web"), hook("ServiceAccount")], ERROR),
        "the Secret's owner": ([FROM_SECRET, external_secret()], ERROR),
        "an orphaned Secret": ([FROM_SECRET, external_secret(creationPolicy="Orphan")], QUIET),
        "a test's": ([ACCOUNT, hook("ServiceAccount", {HOOK: "test"})], ERROR),
        "an upgrade's": ([ACCOUNT, hook("ServiceAccount", {HOOK: "pre-upgrade"})], WARNING),
        "a hook that stays": ([ACCOUNT, hook("ServiceAccount", {HOOK: "pre-install"})], QUIET),
        "on failure": ([FROM_SECRET, hook("Secret", {**DELETED, POLICY: "hook-failed"})], QUIET),
        "skipped": ([FROM_SECRET, hook("Secret", {"argocd.argoproj.io/hook": "Skip"})], QUIET),
        "optional": ([mounting(configMap={**WEB, "optional": True}), hook("ConfigMap")], QUIET),
        "another kind": ([FROM_SECRET, hook("ConfigMap")], QUIET),
        "an ordinary copy": ([FROM_SECRET, other("v1", "Secret"), hook("Secret")], QUIET),
    }
)
def test_needs_deleted_hook(objects, expected):
    assert severities("needs-deleted-hook", *objects) == expected


def test_pods_without_their_account_do_not_survive():
    report = api.lint(text=dump(ACCOUNT, budget(), hook("ServiceAccount")))
    assert [result.survival.verdict for result in report.results] == ["down"]
    assert [finding.rule for finding in report.findings] == ["needs-deleted-hook"]


def stopping(*command, grace=None, **fields):
    lifecycle = {"preStop": {"exec": {"command": list(command)}}}
    containers = container(lifecycle=lifecycle, **fields)
    return deployment(containers=containers, terminationGracePeriodSeconds=grace)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("sleep 30", WARNING),
        ("/bin/sleep 1m && nginx -s quit", WARNING),
        ("touch /tmp/stop; sleep 20\ncurl -s localhost/drain || true\nsleep 15s", WARNING),
        ("echo 'about to stop' >&2; exec sleep ${DELAY}", WARNING),
        ("if [ -f /a ]; then rm /a; fi # it's gone\nsleep 45", WARNING),
        ("sleep infinity", WARNING),
        ("sleep 29 2>/dev/null", QUIET),
        ("sleep $UNKNOWN", QUIET),
        ("while pgrep app; do sleep 60; done", QUIET),
        ("if [ -f /a ]; then sleep 20; else sleep 40; fi", QUIET),
        ("drain || sleep 60", QUIET),
        ("[ -f /a ] && sleep 60", QUIET),
        ("(sleep 60; touch /a) & sleep 60 & drain", QUIET),
        ("sleep 5; kill -TERM 1; sleep 60", QUIET),
        ("timeout 10 sleep 60", QUIET),
        ("echo 'sleep 60", QUIET),
    ],
)
def test_the_sleeps_of_a_script(script, expected):
    made = stopping("/bin/sh", "-ec", script, env=[{"name": "DELAY", "value": "40"}])
    assert severities("shutdown-grace", made) == expected


def sleeping(seconds):
    return container(lifecycle={"preStop": {"sleep": {"seconds": seconds}}})


MOUNTED = stopping("bash", "/hooks/stop.sh", volumeMounts=[{"name": "a", "mountPath": "/hooks"}])
MOUNTED["spec"]["template"]["spec"]["volumes"] = [{"name": "a", "configMap": WEB}]
SIDECAR = [{**sleeping(30)[0], "name": "proxy", "restartPolicy": "Always"}]


@cases(
    {
        "a short grace period": ([stopping("sleep", "15", grace=10)], WARNING),
        "none at all": ([stopping("sleep", "5", grace=0)], WARNING),
        "the sleep action": ([pods("DaemonSet", containers=sleeping(30))], WARNING),
        "a sidecar": ([deployment(initContainers=SIDECAR)], WARNING),
        "a file": ([MOUNTED, other("v1", "ConfigMap", data={"stop.sh": "sleep 40\n"})], WARNING),
        "a file that is not shown": ([MOUNTED], QUIET),
        "what the API server refuses": ([deployment(containers=sleeping(31))], QUIET),
        "no sleep and no grace": ([stopping("/drain", grace=0)], QUIET),
    }
)
def test_shutdown_grace(objects, expected):
    assert severities("shutdown-grace", *objects) == expected


@pytest.mark.parametrize(
    ("toleration", "expected"),
    [
        ({"operator": "Exists"}, WARNING),
        ({"key": "node.kubernetes.io/unschedulable", "operator": "Exists"}, WARNING),
        ({"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}, WARNING),
        ({"key": "node.kubernetes.io/unschedulable", "value": "true"}, QUIET),
        ({"operator": "Exists", "effect": "NoExecute"}, QUIET),
        ({"key": "CriticalAddonsOnly", "operator": "Exists"}, QUIET),
    ],
)
def test_tolerates_cordon(toleration, expected):
    made = pods("StatefulSet", tolerations=[toleration, toleration])
    assert severities("tolerates-cordon", made, job(tolerations=[toleration])) == expected


def test_a_toleration_of_everything_is_one_finding():
    made = pods("StatefulSet", tolerations=[{"operator": "Exists"}])
    report = api.lint(text=dump(made))
    assert {"never-evicted", "tolerates-cordon"} & {f.rule for f in report.findings} == {
        "never-evicted"
    }


UNDISRUPTED = {"karpenter.sh/do-not-disrupt": "true"}
UNSAFE = {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}


@cases(
    {
        "Cluster Autoscaler": ([pods("StatefulSet", UNSAFE)], WARNING),
        "the older name": ([pods("Rollout", {"karpenter.sh/do-not-evict": "true"})], WARNING),
        "both": ([pods(on_pods=UNSAFE | UNDISRUPTED)], WARNING),
        "a DaemonSet under Karpenter": ([pods("DaemonSet", UNDISRUPTED)], WARNING),
        "a DaemonSet under Cluster Autoscaler": ([pods("DaemonSet", UNSAFE)], QUIET),
        "a duration": ([pods(on_pods=dict.fromkeys(UNDISRUPTED, "30m"))], QUIET),
        "safe to evict": ([pods(on_pods=dict.fromkeys(UNSAFE, "true"))], QUIET),
        "not on the pods": ([deployment(annotations=UNDISRUPTED)], QUIET),
        "a CronJob": ([cron_job(on_pods=UNSAFE)], QUIET),
    }
)
def test_eviction_forbidden(objects, expected):
    assert severities("eviction-forbidden", *objects) == expected


def fixed(tmp_path, *objects, flags=()):
    path = tmp_path / "app.yaml"
    path.write_text(dump(*objects))
    reslint("fix", path.name, "--write", *flags, cwd=tmp_path)
    return {made["kind"]: made for made in yaml.safe_load_all(path.read_text())}


def test_fix_raises_the_count_and_the_grace_period_and_keeps_the_account(tmp_path):
    made = deployment(2, serviceAccountName="web")
    made["spec"]["template"]["spec"]["containers"][0] |= sleeping(30)[0]
    after = fixed(tmp_path, made, budget(), HPA, hook("ServiceAccount"))
    assert after["Deployment"]["spec"]["replicas"] == 4
    assert after["Deployment"]["spec"]["template"]["spec"]["terminationGracePeriodSeconds"] == 60
    assert after["ServiceAccount"]["metadata"]["annotations"][POLICY] == "before-hook-creation"


def test_no_fix_remakes_a_claim_or_waits_an_hour():
    objects = stopping("sleep", "3600"), annotated(claim(), DELETED)
    objects[0]["spec"]["template"]["spec"]["volumes"] = VOLUMES
    found = findings(*objects, select=["needs-deleted-hook", "shutdown-grace"])
    assert [bool(finding.fix) for finding in found] == [False, False]


def service(annotations=None):
    return hook("Service", annotations, spec={"selector": LABELS, "ports": [{"port": 80}]})


def as_hook(made, events="post-install,post-upgrade", policy=""):
    return annotated(made, {HOOK: events, POLICY: policy})


@cases(
    {
        "a StatefulSet": ([as_hook(pods("StatefulSet"), "pre-upgrade")], WARNING),
        "Argo CD's": ([deployment(annotations={"argocd.argoproj.io/hook": "PostSync"})], WARNING),
        "said outright": ([as_hook(deployment(), policy="before-hook-creation")], WARNING),
        "one pod that serves": ([as_hook(deployment(1)), service()], WARNING),
        "a DaemonSet that serves": ([as_hook(pods("DaemonSet")), service()], WARNING),
        "with Recreate": ([as_hook(pods(spec={"strategy": {"type": "Recreate"}}))], WARNING),
        "one pod that does not serve": ([as_hook(deployment(1))], QUIET),
        "installed once": ([as_hook(deployment(), "pre-install"), service()], QUIET),
        "not deleted first": ([as_hook(deployment(), policy="hook-failed")], QUIET),
        "a Job": ([as_hook(job()), service()], QUIET),
    }
)
def test_a_hook_that_each_upgrade_remakes(objects, expected):
    assert severities("rollout-downtime", *objects) == expected


def test_a_hook_that_stays_is_judged():
    assert severities("replicas-min", as_hook(deployment(1), "pre-install")) == ERROR


@cases(
    {
        "an ordinary Service": ([service()], ERROR),
        "a Service that goes with it": ([service(DELETED)], QUIET),
        "a Service with other pods": ([service(), canary()], QUIET),
    }
)
def test_a_workload_that_is_deleted_once_it_has_run(objects, expected):
    assert severities("needs-deleted-hook", deployment(annotations=DELETED), *objects) == expected


def enforcing(level):
    labels = {"pod-security.kubernetes.io/enforce": level}
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop", "labels": labels}}


PRIVILEGED = [{"name": "tune", "image": "app", "securityContext": {"privileged": True}}]
HOST_PATH = [{"name": "logs", "hostPath": {"path": "/var/log"}}]


@cases(
    {
        "an init container": ([enforcing("baseline"), pods(initContainers=PRIVILEGED)], ERROR),
        "a DaemonSet": ([enforcing("baseline"), pods("DaemonSet", volumes=HOST_PATH)], ERROR),
        "a CronJob": ([enforcing("restricted"), cron_job()], ERROR),
        "a Rollout": ([enforcing("restricted"), pods("Rollout")], ERROR),
        "privileged": ([enforcing("privileged"), deployment(volumes=HOST_PATH)], QUIET),
        "another Namespace": ([named(enforcing("restricted"), "data"), deployment()], QUIET),
    }
)
def test_pod_security(objects, expected):
    assert severities("invalid-manifest", *objects) == expected


def surging(surge=1, kind="RollingUpdate", **pod_spec):
    limits = {"maxSurge": surge, "maxUnavailable": 0 if surge else 1}
    strategy = {"updateStrategy": {"type": kind, "rollingUpdate": limits}}
    return pods("DaemonSet", spec=strategy, **{"affinity": None, **pod_spec})


PORT = container(ports=[{"containerPort": 53, "protocol": "UDP"}])
HOST_PORT = container(ports=[{"containerPort": 80, "hostPort": 80}])
APART = deployment()["spec"]["template"]["spec"]["affinity"]
PROXY = [{**HOST_PORT[0], "name": "proxy", "restartPolicy": "Always"}]


@cases(
    {
        "the host's network": ([surging("10%", hostNetwork=True, containers=PORT)], ERROR),
        "a sidecar's port": ([surging(initContainers=PROXY)], ERROR),
        "anti-affinity": ([surging(affinity=APART)], ERROR),
        "no port is declared": ([surging(hostNetwork=True)], QUIET),
        "no surge": ([surging(0, containers=HOST_PORT)], QUIET),
        "OnDelete": ([surging(kind="OnDelete", containers=HOST_PORT)], QUIET),
    }
)
def test_a_daemon_set_that_surges(objects, expected):
    assert severities("rollout-deadlock", *objects) == expected


@pytest.mark.parametrize(("flags", "surge"), [((), 1), (["--unsafe"], 0)])
def test_giving_up_a_daemon_sets_surge_is_unsafe(tmp_path, flags, surge):
    made = surging()
    made["spec"]["template"]["spec"]["containers"][0] |= HOST_PORT[0]
    limits = fixed(tmp_path, made, flags=flags)["DaemonSet"]["spec"]["updateStrategy"]
    assert limits["rollingUpdate"] == {"maxSurge": surge, "maxUnavailable": 1 - surge}


def narrowed(key, operator, *values, **limit):
    made = budget(**limit)
    requirement = {"key": key, "operator": operator, **({"values": list(values)} if values else {})}
    made["spec"]["selector"]["matchExpressions"] = [requirement]
    return made


@cases(
    {
        "a percentage": ([budget(minAvailable="50%"), job()], ERROR),
        "a hook that stays": ([budget(), as_hook(job())], ERROR),
        "another Job is left out": ([narrowed("job-name", "NotIn", "seed"), job()], ERROR),
        "left out by name": ([narrowed("job-name", "NotIn", "migrate"), job()], QUIET),
        "left out by uid": ([narrowed("controller-uid", "DoesNotExist"), cron_job()], QUIET),
        "only a Deployment's": ([narrowed("pod-template-hash", "Exists"), cron_job()], QUIET),
        "a hook that is deleted": ([budget(), annotated(job(), DELETED)], QUIET),
    }
)
def test_a_budget_beside_a_job(objects, expected):
    assert severities("pdb-blocks-drain", deployment(), *objects) == expected


NAME, INDEX = "statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"
UNPROTECTED = ["pdb-missing", "selects-nothing"]


@pytest.mark.parametrize(
    ("selecting", "start", "expected"),
    [
        (narrowed(INDEX, "In", "0", "1", "2"), 0, []),
        (narrowed(NAME, "In", "web-5", "web-6", "web-7"), 5, []),
        (narrowed(NAME, "NotIn", "web-3", "cache-0"), 0, []),
        (narrowed(NAME, "Exists"), 0, []),
        (narrowed(INDEX, "In", "0", "1", "2", minAvailable=3), 0, ["pdb-blocks-drain"]),
        (narrowed(NAME, "In", "web-0"), 0, ["not-understood"]),
        (narrowed(INDEX, "NotIn", "0"), 0, ["not-understood"]),
        (narrowed(NAME, "In", "web-3", "web-01"), 0, UNPROTECTED),
        (narrowed(INDEX, "NotIn", "0", "1", "2"), 0, UNPROTECTED),
    ],
)
def test_a_budget_on_the_labels_of_single_pods(selecting, start, expected):
    made = pods("StatefulSet", replicas=3, spec={"ordinals": {"start": start}})
    found = findings(made, selecting, select=[*UNPROTECTED, "pdb-blocks-drain", "not-understood"])
    assert sorted(finding.rule for finding in found) == expected


def guarding(resource, group="", operation="UPDATE", scope="*", **fields):
    rule = {"apiGroups": [group], "apiVersions": ["*"], "operations": [operation]}
    webhook = {
        "name": "check.shop.example",
        "clientConfig": {"service": {"name": "web", "namespace": "shop"}},
        "rules": [{**rule, "resources": [resource], "scope": scope}],
        **fields,
    }
    kind = "MutatingWebhookConfiguration"
    return [other("admissionregistration.k8s.io/v1", kind, webhooks=[webhook])]


def sparing(*namespaces):
    spared = {"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": list(namespaces)}
    return {"namespaceSelector": {"matchExpressions": [spared]}}


def unless(expression):
    return {"matchConditions": [{"name": "a", "expression": expression}]}


OPTED_IN = {"matchLabels": {"checked": "true"}}
LEASES = "leases", "coordination.k8s.io"


@cases(
    {
        "new Nodes": (guarding("nodes", operation="CREATE", namespaceSelector=OPTED_IN), WARNING),
        "their status": (guarding("nodes/status"), WARNING),
        "all that has no namespace": (guarding("*", "*", scope="Cluster"), WARNING),
        "the nodes' Leases": (guarding(*LEASES, **sparing("kube-system")), WARNING),
        "the scheduler's Lease": (guarding(*LEASES, **sparing("kube-node-lease")), WARNING),
        "another condition": (guarding("nodes", **unless("request.name != 'a'")), WARNING),
        "neither": (guarding(*LEASES, **sparing("kube-system", "kube-node-lease")), QUIET),
        "deleted Nodes": (guarding("nodes", operation="DELETE"), QUIET),
        "another group's nodes": (guarding("nodes", "longhorn.io"), QUIET),
        "it fails open": (guarding("*", "*", failurePolicy="Ignore"), QUIET),
        "objects opt in": (guarding("*", "*", objectSelector=OPTED_IN), QUIET),
        "kubelets are spared": (
            guarding("nodes", **unless('!("system:nodes" in request.userInfo.groups)')),
            QUIET,
        ),
    }
)
def test_a_webhook_on_nodes_or_leases(objects, expected):
    assert severities("webhook-self-lock", *objects) == expected


@pytest.mark.parametrize(
    ("tolerations", "expected"),
    [
        ([("", 86400)], WARNING),
        ([("unreachable", 601)], WARNING),
        ([("not-ready", 60), ("unreachable", 6000)], WARNING),
        ([("unreachable", 600)], QUIET),
        ([("unreachable", 60), ("", 3600)], QUIET),
        ([("disk-pressure", 3600)], QUIET),
    ],
)
def test_a_long_stay_on_a_dead_node(tolerations, expected):
    written = [
        {"key": key and f"node.kubernetes.io/{key}", "operator": "Exists", "effect": "NoExecute"}
        | {"tolerationSeconds": seconds}
        for key, seconds in tolerations
    ]
    assert severities("never-evicted", deployment(tolerations=written)) == expected
