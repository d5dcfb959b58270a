import io
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from reslint import api
from reslint.read.root import RootFolder
from reslint.sources.helm.chart import Chart
from reslint.sources.helm.trace.keys import KeyMap
from tests.sources.project import CHART, deployment, located, read_one, write, write_chart
from tests.support import require

VALUES, TEMPLATE = f"{CHART}/values.yaml", f"{CHART}/templates/deployment.yaml"
HEAD = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: a\nspec:\n"


@pytest.fixture(autouse=True)
def _helm(project):
    require("helm")


def test_the_last_file_that_sets_a_key():
    write("a.yaml", "replicaCount: 2\nresources:\n  limits:\n    memory: 1Gi\ntolerations: []")
    write("b.yaml", "replicaCount: 3\npodDisruptionBudget:\n  enabled: false")
    source = read_one(CHART, values=("a.yaml", "b.yaml"))
    resources = "POD.containers[0].resources"
    assert located(source, "spec.replicas") == ("b.yaml", "replicaCount: 3")
    assert located(source, f"{resources}.limits.memory") == ("a.yaml", "memory: 1Gi")
    assert located(source, f"{resources}.requests.memory") == (VALUES, "memory: 128Mi")
    assert located(source, f"{resources}.limits.cpu") == ("a.yaml", "limits:")
    assert located(source, "POD.tolerations") == ("a.yaml", "tolerations: []")
    assert located(source, "metadata.name") == ("b.yaml", "enabled: false")
    assert located(source, "POD.topologySpreadConstraints[0].maxSkew") == (TEMPLATE, "- maxSkew: 1")
    assert located(source, "POD.nodeSelector") == (TEMPLATE, "spec:")
    assert located(source, "spec.selector.matchLabels.app")[0].endswith("_helpers.tpl")


def test_the_chart_of_helm_create():
    subprocess.run(["helm", "create", "new"], check=True)
    source = read_one("new")
    assert located(source, "spec.replicas") == ("new/values.yaml", "replicaCount: 1")
    assert located(source, "POD.affinity.podAntiAffinity")[1] == "affinity: {}"
    assert located(source, "POD.containers[0].resources.requests")[1] == "resources: {}"
    assert located(source, "metadata.name") == ("new/templates/deployment.yaml", "kind: Deployment")


CONVENTIONS = {
    "variable": ("{{- $w := .Values.web }}\n  f: {{ $w.size | int }}", "f", "size: 3"),
    "default": ("  f: {{ .Values.unset | default .Values.web.size }}", "f", "size: 3"),
    "empty with a default": ("  f: {{ .Values.unset | default 2 }}", "f", "unset:"),
    "index": ('  f: {{ index .Values "web" "size" }}', "f", "size: 3"),
    "sum": ("  f: {{ add .Values.web.size 1 }}", "f", "size: 3"),
    "inline branch": (
        "  f: {{ if .Values.off }}1{{ else }}{{ .Values.same }}{{ end }}",
        "f",
        "same: 3",
    ),
    "helper": ('  f: {{ include "pick" (dict "of" .Values.web) }}', "f", "size: 3"),
    "merge": (
        "  f: {{- merge (dict) .Values.web .Values.base | toYaml | nindent 4 }}",
        "f.b",
        "b: 2",
    ),
    "string block": ("  f:\n    {{- tpl .Values.block . | nindent 4 }}", "f.a", "block: |"),
    "list at its key": ("  f:\n  - z\n{{ toYaml .Values.list | indent 2 }}", "f[2]", "- second"),
    "range": (
        "  f:\n  {{- range .Values.list }}\n  - k: {{ . }}\n  {{- end }}",
        "f[1].k",
        "- second",
    ),
    "switch": (
        "  g: 1\n{{- if .Values.probe.enabled }}\n  f: {{ .Values.probe.wait }}\n{{- end }}",
        "f",
        "enabled: false",
    ),
    "preset": (
        "{{- if .Values.unset }}\n  f: {{ .Values.unset }}\n{{- else }}\n  f: 1\n{{- end }}",
        "f",
        "unset:",
    ),
    "equal by chance": ("  f: 3", "f", "f: 3"),
    "unrelated guard": ("{{- if not .Values.off }}\n  f: 3\n{{- end }}", "f", "f: 3"),
    "unrelated switch": ("  g: 1\n{{- if .Values.off }}\n  zone: 3\n{{- end }}", "zone", "zone: 3"),
    "overwritten": (
        '{{- $_ := set .Values "same" 9 }}\n  f: {{ .Values.same }}',
        "f",
        "f: {{ .Values.same }}",
    ),
}
CONVENTION_VALUES = """
    same: 3
    unset:
    "off": false
    web:
      size: 3
    base:
      size: 1
      b: 2
    probe:
      enabled: false
      wait: 3
    block: |
      a: {{ .Release.Name }}
    list:
      - first
      - second
    """


@pytest.mark.parametrize(("body", "path", "line"), CONVENTIONS.values(), ids=CONVENTIONS)
def test_conventions(body, path, line):
    write_chart("c", HEAD + body, CONVENTION_VALUES)
    write("c/templates/_h.tpl", '{{- define "pick" -}}\n{{ .of.size }}\n{{- end }}')
    assert located(read_one("c"), f"spec.{path}")[1] == line


def test_workloads_from_a_loop():
    body = "{{- range $name, $app := .Values.apps }}\n---\n" + HEAD.replace(
        ": a\n", ": {{ $name }}\n"
    )
    values = "apps:\n  web:\n    size: 1 # web\n  api:\n    size: 1 # api"
    write_chart("c", body + "  replicas: {{ $app.size }}\n{{- end }}", values)
    source = read_one("c")
    for index in (0, 1):
        assert located(source, "spec.replicas", index)[1].endswith(deployment(source, index).name)


@pytest.mark.parametrize("is_packaged", [False, True])
def test_subcharts(is_packaged):
    dependencies = "dependencies:\n  - {name: storefront, version: 1.0.0, alias: web}"
    write_chart("all", values="replicaCount: 3\nweb:\n  replicaCount: 3 # web", more=dependencies)
    if is_packaged:
        subprocess.run(["helm", "package", CHART, "-d", "all/charts"], check=True)
    else:
        shutil.copytree(CHART, f"all/{CHART}")
    source = read_one("all")
    assert located(source, "spec.replicas") == ("all/values.yaml", "replicaCount: 3 # web")
    own = {"POD.priorityClassName": VALUES, "POD.affinity": TEMPLATE}
    for field, file in own.items():
        assert located(source, field)[0] == ("all/values.yaml" if is_packaged else f"all/{file}")
    write("all/values.yaml", "")
    expected = "all/Chart.yaml" if is_packaged else f"all/{VALUES}"
    assert located(read_one("all"), "spec.replicas")[0] == expected


def test_a_key_that_a_flag_overrides_is_not_named():
    assert located(read_one(CHART, set=("replicaCount=3",)), "spec.replicas")[0] == TEMPLATE
    assert located(read_one(CHART, set=("replicaCount=4",)), "spec.replicas")[0] != TEMPLATE


def test_piped_input(monkeypatch):
    text = subprocess.check_output(["helm", "template", "x", CHART, "--set", "replicaCount=3"])

    def piped():
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text)))
        return read_one("-")

    Path(CHART).rename("charts/moved")
    template = "charts/moved/templates/deployment.yaml"
    assert located(piped(), "spec.replicas")[0] == template
    write("envs/prod.yaml", "replicaCount: 3")
    write("charts/moved/values-dev.yaml", "replicaCount: 1")
    assert located(piped(), "spec.replicas") == ("envs/prod.yaml", "replicaCount: 3")
    write("charts/moved/values-dev.yaml", "replicaCount: 3")
    assert located(piped(), "spec.replicas")[0] == template
    write("charts/moved/values.yaml", "replicaCount: 3")
    assert located(piped(), "spec.replicas") == ("charts/moved/values.yaml", "replicaCount: 3")
    shutil.copytree("charts/moved", "namesake")
    source = piped()
    assert source.trace(deployment(source)["spec"]).path == "-"


def test_the_key_behind_a_field():
    source = read_one(CHART)
    keys = KeyMap(Chart(RootFolder("."), CHART), source.reading.documents, [])
    pod = deployment(source)["spec"]["template"]["spec"]
    assert keys.origin(pod["tolerations"][0]["key"]).key == ("tolerations", 0, "key")


def test_a_mangled_template_still_gives_a_file():
    """Piped input may come from another version of the chart than the one at hand."""
    documents, chance = read_one(CHART).reading.documents, random.Random(4)
    words = Path(TEMPLATE).read_text().split(" ")
    extra = ["(", ")", "|", "$x :=", "{{", "}}", "{{ end }}", "{{ else }}", "\n---\n", "range", '"']
    pod = documents[-1]["spec"]["template"]["spec"]
    fields = [pod["containers"][0]["resources"]["limits"], pod["tolerations"][0], pod["a"][1]]
    for _ in range(200):
        mangled = words.copy()
        for _ in range(chance.randint(1, 12)):
            mangled[chance.randrange(len(words))] = chance.choice(chance.choice([extra, words]))
        Path(TEMPLATE).write_text(" ".join(mangled))
        keys = KeyMap(Chart(RootFolder("."), CHART), documents, None)
        assert all(Path(keys.origin(field).location.path).is_file() for field in fields)


def test_a_values_file_of_several_documents():
    write("a.yaml", "replicaCount: 2\npriorityClassName: high\n---\nreplicaCount: 3")
    source = read_one(CHART, values=("a.yaml",))
    assert located(source, "spec.replicas") == ("a.yaml", "replicaCount: 3")
    assert located(source, "POD.priorityClassName") == ("a.yaml", "priorityClassName: high")


def test_of_two_fields_the_one_in_the_later_file():
    write("a.yaml", "resources: {requests: {memory: 1Gi}}")
    write("b.yaml", "resources: {limits: {memory: 2Gi}}")
    for files in (("a.yaml", "b.yaml"), ("b.yaml", "a.yaml"), ("b.yaml",)):
        report = api.lint(CHART, values=files, select="memory-request-limit")
        assert report.findings[0].location.path == files[-1]


def test_values_that_are_laid_over_a_targets_are_named():
    write(".reslint.yaml", f"targets: [{{name: prod, chart: {CHART}, values: a.yaml}}]")
    for name in "ab":
        write(f"{name}.yaml", "replicaCount: 4")
    assert "a.yaml" not in " ".join(read_one(CHART).notes)
    assert "with a.yaml, then b.yaml" in " ".join(read_one(CHART, values=("b.yaml",)).notes)
