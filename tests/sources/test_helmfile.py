"""A helmfile's releases are rendered as `helmfile template` renders them."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from reslint import api
from reslint.read.stream import read_bytes
from reslint.sources.load import read_targets
from tests.project.clusters import deployment, run
from tests.sources.project import CHART, line_of, snapshot, targets, write
from tests.support import require

CHILD = f"""
apiVersions: [policy/v1, policy/v1/PodDisruptionBudget]
templates:
  usual: &usual
    chart: ../{CHART}
    namespace: shop
releases:
  - name: front
    <<: *usual
    values:
      - front.yaml.gotmpl
      - plain.yaml
      - podAnnotations: {{inline: "1"}}
    set:
      - {{name: podAnnotations.list, value: "a,{{b}}"}}
    setString:
      - {{name: podAnnotations.text, value: 2}}
  - name: patched
    inherit: [{{template: usual}}]
    missingFileHandler: Warn
    values: [missing.yaml]
    strategicMergePatches:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {{name: patched}}
        spec: {{replicas: 6}}
  - name: absent
    <<: *usual
    installed: false
    values: [broken.yaml.gotmpl]
  - name: disabled
    <<: *usual
    condition: extra.enabled
"""


@pytest.fixture(autouse=True)
def _allowed(chart_alone, monkeypatch):
    require("helmfile", "kustomize")
    monkeypatch.setenv("RESLINT_ALLOW_COMMANDS", "1")


def declarations():
    [source] = read_targets([found for found in targets(".") if found.kind == "helmfile"])
    assert not source.reading.errors
    return source.declarations


def test_the_render_is_that_of_helmfile_template(tmp_path):
    write("bases/environments.yaml", "environments:\n  prod:\n    values: [envs/*.yaml]")
    write("envs/a.yaml", "pods: 4\nextra: {enabled: false}")
    write("envs/b.yaml", "# the last one\npods: 1")
    write(
        "helmfile.yaml.gotmpl",
        "bases: [bases/environments.yaml]\n---\nhelmfiles:\n- path: apps/helmfile.yaml\n"
        "  values:\n  - {{ toYaml .Values | nindent 4 }}",
    )
    write("apps/helmfile.yaml", CHILD)
    write("apps/front.yaml.gotmpl", "{{ if true }}\nreplicaCount: {{ .Values.pods }}\n{{ end }}")
    write("apps/broken.yaml.gotmpl", "a: {{ .Values.missing }}")
    write("apps/plain.yaml", "podAnnotations: {plain: '{{ as it is }}'}")
    write(f"{CHART}/templates/values.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: "
          "{{ .Release.Name }} }, data: {all: {{ toJson .Values | quote }} } }")  # fmt: skip
    before, report = snapshot(), api.lint(".")
    assert not report.errors and snapshot() == before
    assert line_of(report, "replicas-min") == ("envs/b.yaml", "pods: 1")
    assert {result.target for result in report.results} == {
        f"helmfile release/shop/{name}@prod" for name in ("front", "patched")
    }

    command = ["helmfile", "-e", "prod", "template", "--skip-deps", "--skip-tests"]
    copy = shutil.copytree(".", tmp_path / "copy")
    output = subprocess.run(command, cwd=copy, capture_output=True, check=True).stdout
    ours = [d for source in read_targets(targets(".")) for d in source.reading.documents]
    assert by_name(ours) == by_name(read_bytes(output, "-").documents)


def by_name(documents):
    return {(document.kind, document.name): document.data for document in documents}


def test_nothing_runs_unasked_no_hook_runs_and_exec_writes_only_to_the_copy(tmp_path, monkeypatch):
    outside, hooked = tmp_path / "ran", tmp_path / "hooked"
    touch = f"command: touch, args: ['{hooked}']"
    write(
        "helmfile.yaml.gotmpl",
        f"""
        # {{{{ exec "touch" (list "written" "{outside}") }}}}
        hooks:
          - events:
              - "prepare"
              - cleanup
            command: touch
            args: ['{hooked}']
        releases: [{{name: a, chart: ./{CHART}, hooks: [{{events: [prepare], {touch}}}]}}]
        """,
    )
    monkeypatch.delenv("RESLINT_ALLOW_COMMANDS")
    assert run("init").exit_code == 0
    result = run("check", ".")
    assert result.exit_code == 2 and "--allow-commands" in result.output and not outside.exists()
    assert run("check", ".", "--allow-commands").exit_code in (0, 1)
    assert outside.exists() and not (Path("written").exists() or hooked.exists())


def test_remote_charts_are_left_for_reslint_to_fetch():
    write(
        "helmfile.d/a.yaml",
        """
        repositories:
          - {name: web, url: "http://127.0.0.1:9/charts"}
          - {name: oci, url: "127.0.0.1:9/charts", oci: true, username: a, password: b}
        releases:
          - {name: a, chart: web/a, version: ~1.0}
          - {name: b, chart: oci/b, version: 2.0.0}
        """,
    )
    locked = [("a", "http://127.0.0.1:9/charts", "1.0.3"), ("b", "127.0.0.1:9/charts", "2.0.0")]
    entries = [dict(zip(("name", "repository", "version"), own, strict=True)) for own in locked]
    write("helmfile.d/a.lock", json.dumps({"dependencies": entries}))
    assert [tuple(found.make_target.keywords["release"].chart) for found in declarations()] == [
        ("a", "http://127.0.0.1:9/charts", "1.0.3"),
        ("b", "oci://127.0.0.1:9/charts", "2.0.0"),
    ]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("secrets: [secrets.yaml]", "not-understood"),
        ("set: [{name: replicaCount, value: 'ref+echo://4'}]", "not-understood"),
        ("values: [{password: 'ref+echo://a'}]", None),
    ],
)
def test_a_secret_is_unknown(body, expected):
    write("secrets.yaml", "replicaCount: ENC[AES256_GCM,data:a]\nsops: {version: 3}")
    write("helmfile.yaml", f"releases:\n- name: a\n  chart: ./{CHART}\n  {body}")
    report = api.lint(".")
    assert not report.errors
    assert ("not-understood" in {finding.rule for finding in report.findings}) == bool(expected)


def test_set_and_inline_values_lead_to_their_lines():
    sets = "set:\n  - name: tag\n    value: a\n  - name: replicaCount\n    value: 1"
    other = f"- name: b\n  chart: ./{CHART}\n  set:\n  - name: replicaCount\n    value: 4"
    write("helmfile.yaml", f"releases:\n{other}\n- name: a\n  chart: ./{CHART}\n  {sets}")
    assert line_of(api.lint("."), "replicas-min") == ("helmfile.yaml", "value: 1")
    write(
        "helmfile.yaml", f"releases:\n- name: a\n  chart: ./{CHART}\n  values:\n  - replicaCount: 1"
    )
    assert line_of(api.lint("."), "replicas-min") == ("helmfile.yaml", "- replicaCount: 1")


def test_a_failure_and_a_misspelt_environment_are_errors():
    write("helmfile.yaml.gotmpl", '{{ fail (env "TOKEN" | default "hunter2-x9Qz") }}')
    [error] = api.lint(".").errors
    assert "helmfile failed" in error.message and "hunter2" not in error.message
    write("helmfile.yaml.gotmpl", f"releases: [{{name: a, chart: ./{CHART}}}]")
    write(".reslint.yaml", "targets: [{helmfile: helmfile.yaml.gotmpl, environment: nope}]")
    assert "no release in the environment nope" in api.lint().errors[0].message


def test_a_values_template_that_fails_costs_only_its_release():
    write("helmfile.yaml", "helmfiles: [a/helmfile.yaml, b/helmfile.yaml]")
    for name, text in (("a", '{{ requiredEnv "NOT_SET" }}'), ("b", "{{ 4 }}")):
        release = f"{{name: {name}, chart: ../{CHART}, values: [values.yaml.gotmpl]}}"
        write(f"{name}/helmfile.yaml", f"releases: [{release}]")
        write(f"{name}/values.yaml.gotmpl", f"replicaCount: {text}")
    report = api.lint(".")
    assert [result.workload.name for result in report.results] == ["b"]
    assert "NOT_SET" in report.errors[0].message


@pytest.mark.parametrize("namespace", ["", "other", "shop"])
def test_plain_manifests_are_judged_only_in_the_namespace_of_their_release(namespace):
    write("helmfile.yaml", "releases: [{name: web, namespace: shop, chart: ./k8s}]")
    write("k8s/web.yaml", json.dumps(deployment("web", namespace=None)))
    listed = f"{{path: k8s, namespace: {namespace}}}" if namespace else "{path: k8s}"
    write(".reslint.yaml", f"targets: [{{helmfile: helmfile.yaml}}, {listed}]\nunlisted: [charts]")
    is_named = ["it is deployed in shop" in error.message for error in api.lint().errors]
    assert is_named == ([] if namespace == "shop" else [True])


def test_the_default_environment_is_among_the_assumed_clusters():
    releases = f"releases: [{{name: web, namespace: shop, chart: ./{CHART}}}]"
    write("helmfile.yaml", f"environments: {{default: {{}}, production: {{}}}}\n---\n{releases}")
    own = "{name: p, helmfile: helmfile.yaml, environment: production}"
    write(".reslint.yaml", f"targets: [{{helmfile: helmfile.yaml}}, {own}]")
    [assumed] = api.lint().clusters
    assert assumed.startswith("Assumed clusters: the top-level one and production, profile")
