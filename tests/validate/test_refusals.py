import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from reslint.config.versions import definitions_file, shipped_versions
from reslint.errors import InputError
from reslint.read.stream import read_bytes
from reslint.validate import is_built_in, refusals
from reslint.validate.apis import BUILT_IN_GROUPS
from reslint.validate.checks.registry import CHECKS
from reslint.validate.faults import FACTS
from reslint.validate.schemas import schemas_of
from reslint.validate.syntax import value_check
from tests.support import FIXTURES, corpus_files
from tests.validate.cases import VALID, changed, document, fields, refused, replaced, table


@pytest.mark.parametrize("case", table(), ids=lambda case: case.name)
def test_one_cause_gives_one_refusal(case):
    assert len(refused(case.data)) == case.is_refused


@pytest.mark.parametrize(
    ("changes", "field", "words"),
    [
        ({"spec.replica": 2}, "spec.replica", "did you mean replicas?"),
        ({"spec.Replicas": 2}, "spec.Replicas", "did you mean replicas?"),
        ({"replicas": 2}, "replicas", "put it under spec?"),
        ({"spec.tolerations": []}, "spec.tolerations", "under spec.template.spec?"),
        ({"app.volumes": []}, "containers[0].volumes", "under spec.template.spec?"),
        ({"pod.livenessProbe": {}}, "spec.livenessProbe", "template.spec.containers[]?"),
        ({"spec.selector": {"app": "web"}}, "selector.app", "under matchLabels?"),
        ({"kind": "deployment"}, "kind", "did you mean Deployment?"),
        ({"apiVersion": "app/v1"}, "apiVersion", "did you mean apps/v1?"),
        ({"apiVersion": None}, "apiVersion", "apiVersion is required"),
        ({"apiVersion": "extensions/v1beta1"}, "apiVersion", "in 1.16; use apps/v1"),
        ({"pod.tolerations.0.value": True}, "tolerations[0].value", "quote it"),
        ({"pod.tolerations.0.effect": "NoShedule"}, "effect", "did you mean NoSchedule?"),
        ({"app.resources.limits.memory": "1gi"}, "limits.memory", "did you mean 1Gi?"),
        ({"app.resources.requests.cpu": 2}, "requests.cpu", "is 2, above its limit of 1"),
        ({"app.volumeMounts.0.name": "confg"}, "[0].name", "did you mean config?"),
        ({"spread.matchLabelKeys": ["app"]}, "matchLabelKeys[0]", "will refuse its pods"),
        ({"spec.selector.matchLabels.app": "shop"}, "selector", "template has app=web"),
    ],
)
def test_a_refusal_names_the_field_and_the_remedy(changes, field, words):
    (refusal,) = refused(changed("Deployment", changes))
    assert str(refusal.at).endswith(field)
    assert words in refusal.message
    assert refusal.hint


def test_separate_causes_are_reported_together():
    changes = {"metadata.name": "Web", "spread.maxSkew": 0, "app.resources.requests.cpu": 2}
    changes |= {"spec.selector.matchLabels.app": "shop"}
    paths = {refusal.at.path[-1] for refusal in refused(changed("Deployment", changes))}
    assert paths == {"name", "maxSkew", "cpu", "selector"}


@pytest.mark.parametrize(
    ("kind", "changes", "accepted_on", "refused_on", "words"),
    [
        ("Deployment", {"pod.resources": {}}, "1.32", "1.30", "not served until 1.32"),
        ("Deployment", {"app.env.0.name": "1st"}, "1.32", "1.31", "variable's name"),
        ("Deployment", {"spread.matchLabelKeys": ["app"]}, None, "1.33", "will refuse it:"),
        ("HorizontalPodAutoscaler", {"apiVersion": "autoscaling/v2beta2"}, "1.25", "1.26", "1.26"),
        (
            "HorizontalPodAutoscaler",
            {"spec.scaleTargetRef.apiVersion": None},
            "1.33",
            "1.34",
            "API",
        ),
    ],
)
def test_the_version_matters(kind, changes, accepted_on, refused_on, words):
    data = changed(kind, changes)
    assert not (accepted_on and refused(data, accepted_on))
    (refusal,) = refused(data, refused_on)
    assert words in refusal.message


def test_an_api_that_is_too_new_says_when_it_comes():
    data = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy"}
    (refusal,) = refused(data, "1.27")
    assert "until 1.30" in refusal.message


@pytest.mark.parametrize("version", shipped_versions())
def test_every_shipped_version_loads(version):
    kinds = [kind for kind in VALID if kind != "Deployment"]  # it uses fields of 1.29
    found = [refusal.at.path[-1] for kind in kinds for refusal in refused(VALID[kind], version)]
    assert found == (["unhealthyPodEvictionPolicy"] if version == "1.25" else [])
    groups = {api_version.rpartition("/")[0] for api_version, _ in schemas_of(version).kinds}
    assert groups <= BUILT_IN_GROUPS


def test_a_version_without_schemas_is_an_input_error():
    with pytest.raises(InputError, match=r"1\.34"):
        refused(VALID["Pod"], "1.2")


def test_our_tables_name_real_definitions_and_fields():
    known = {}
    whole = json.loads(Path(definitions_file("1.34")).read_bytes())
    for name, definition in whole["$defs"].items():
        known.setdefault(name.rpartition(".")[2], set()).update(definition.get("properties", ()))
    assert CHECKS.keys() <= known.keys()
    for section in ("values", "required", "optional"):
        for title, keys in FACTS[section].items():
            assert set(keys) <= known[title], title
    for asked in (entry for by_field in FACTS["values"].values() for entry in by_field.values()):
        assert asked.keys() <= {"enum", "filled", "format", "items", "maximum", "minimum"}
        assert callable(value_check(asked))


def test_what_the_server_wrote_raises_no_alarm():
    written = {"status": {"fromTheFuture": 1}, "metadata.managedFields": [{"new": {"f:a": {}}}]}
    assert not refused(changed("Deployment", written))
    merged = {"matchExpressions": [{"key": "app", "operator": "In", "values": ["probe"]}]}
    spread = {"spec.topologySpreadConstraints": [{**_SPREAD, "labelSelector": merged}]}
    assert refused(changed("Pod", spread))
    assert not refused(changed("Pod", {**spread, "metadata.uid": "0f0f"}))


_SPREAD = {
    "maxSkew": 1,
    "topologyKey": "zone",
    "whenUnsatisfiable": "DoNotSchedule",
    "matchLabelKeys": ["app"],
}


def test_a_removed_api_in_helms_output_is_refused_and_may_be_a_fallback():
    data = changed("PodDisruptionBudget", {"apiVersion": "policy/v1beta1"})
    [written] = refusals(document(data), "1.34")
    [piped] = refusals(document(data, "web/templates/pdb.yaml"), "1.34")
    assert written.message == piped.message and "--api-versions" not in written.hint
    assert "--api-versions policy/v1/PodDisruptionBudget" in piped.hint


@pytest.mark.parametrize(
    ("api_version", "kind"),
    [
        ("gateway.networking.k8s.io/v1", "HTTPRoute"),
        ("autoscaling.k8s.io/v1", "VerticalPodAutoscaler"),
        ("serving.knative.dev/v1", "Service"),
        ("apps.kruise.io/v1beta1", "StatefulSet"),
        ("crd.projectcalico.org/v1", "NetworkPolicy"),
        ("networking.x-k8s.io/v1alpha1", "Ingress"),
    ],
)
def test_of_a_custom_resource_only_the_metadata_is_checked(api_version, kind):
    data = {"apiVersion": api_version, "kind": kind, "metadata": {"name": "a"}, "spec": {"x": 1}}
    assert not is_built_in(document(data))
    assert not refused(data)
    for metadata in ({}, {"name": "A"}, {"name": "a", "labels": {"on": True}}, {"nme": "a"}):
        assert len(refused({**data, "metadata": metadata})) == 1


def test_files_for_other_programs_need_no_name():
    assert not refused({"apiVersion": "tool.example/v1", "kind": "Settings"})
    assert not refused({"apiVersion": "tool/v1", "kind": "Settings", "spec": {}})


def test_the_pods_of_custom_workloads_are_checked():
    rollout = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout"}
    assert not refused(changed("Deployment", rollout))
    (refusal,) = refused(changed("Deployment", {**rollout, "spread.maxSkew": 0}))
    assert "its pods" in refusal.message
    assert str(refusal.at) == "spec.template.spec.topologySpreadConstraints[0].maxSkew"
    borrowed = {"spec.workloadRef": {"name": "web"}, "pod.containers": None}
    assert not refused(changed("Deployment", {**rollout, **borrowed}))

    config = {"apiVersion": "apps.openshift.io/v1", "kind": "DeploymentConfig", "app.image": " "}
    assert refused(changed("Deployment", config))
    assert not refused(
        changed("Deployment", {**config, "spec.triggers": [{"type": "ImageChange"}]})
    )


@pytest.mark.parametrize("secret", ["hunter2!", 4242424242, ["hunter2!"], {"k": "hunter2!"}])
def test_secrets_and_environment_values_are_never_quoted(secret):
    env = [{"name": "A", "value": secret, "valueFrom": {}}, f"A={secret}", {"name": f"A={secret}"}]
    objects = [changed("Deployment", {"app.env": env})]
    objects += [replaced(VALID["Secret"], path, secret) for path, _ in fields(VALID["Secret"])]
    said = [
        refusal
        for data in objects
        if data["kind"] in ("Secret", "Deployment")
        for refusal in refused(data)
    ]
    text = " ".join(
        refusal.message + refusal.hint for refusal in said if refusal.at.path != ("apiVersion",)
    )
    assert "hunter2" not in text
    assert "4242424242" not in text
    assert len(said) > 3


_ODD = [None, True, 0, -1, 10**5000, 2.0, 0.5, float("nan"), float("inf"), "", "%", "²", "9" * 5000]
_ODD += ["1e999999", "\ud800", [], [None], [[]], ["a"], [{}], {}, {"": None}, {"a": {}}, {"a": 1}]


@pytest.mark.parametrize("kind", VALID)
def test_no_shape_in_any_field_raises(kind):
    rng = random.Random(kind)
    for path, _ in fields(VALID[kind]):
        for odd in (None, [None], {}, *rng.sample(_ODD, 8)):
            for refusal in refused(replaced(VALID[kind], path, odd)):
                assert len(refusal.message) < 300
                assert refusal.hint


@pytest.mark.parametrize(
    "path",
    [*corpus_files(), *sorted((FIXTURES / "rule-cases").rglob("*.yaml"))],
    ids=lambda path: path.name,
)
def test_real_charts_and_rule_cases_are_refused_only_where_expected(path):
    content = path.read_bytes()
    fires = [line for line in content.splitlines() if line.startswith(b"# fires:")]
    documents = read_bytes(content, str(path)).documents
    found = [refusal.message for manifest in documents for refusal in refusals(manifest, "1.34")]
    is_expected = any(b"invalid-manifest" in line for line in fires)
    # Pod Security refuses the pods, and admits their workload.
    is_expected &= b"pod-security.kubernetes.io/enforce" not in content
    assert bool(found) == (is_expected or b"\napiVersion: policy/v1beta1" in content), found


def test_the_slow_libraries_stay_unloaded():
    program = (
        "import sys; from tests.validate.cases import VALID, refused; refused(VALID['Deployment']);"
        "print({'jsonschema', 'kubernetes_validate'} & set(sys.modules))"
    )
    run = subprocess.run(
        [sys.executable, "-c", program], cwd=FIXTURES.parent, capture_output=True, text=True
    )
    assert run.stdout == "set()\n"
