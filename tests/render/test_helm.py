import json
import subprocess

import pytest

from reslint.read.stream import read_bytes
from reslint.record import replace
from reslint.sources.helm.command import template
from reslint.sources.load import read_targets
from tests.sources.project import (
    CHART,
    deployment,
    edit,
    located,
    read_one,
    snapshot,
    targets,
    write,
    write_chart,
)

ECHO = """
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: "{{ .Release.Name }}", namespace: "{{ .Release.Namespace }}"}
    seen: {{ toJson .Values }}
    version: "{{ .Capabilities.KubeVersion.Version }}"
    monitored: {{ .Capabilities.APIVersions.Has "monitoring.coreos.com/v1" }}
    """


def test_a_chart_renders_and_is_left_alone(helm):
    before = snapshot()
    source = read_one(CHART)
    assert {d.api_version for d in source.reading.documents} == {"apps/v1", "policy/v1"}
    assert deployment(source).name == "storefront"
    assert "release name" in source.notes[0]
    assert snapshot() == before


def test_every_setting_reaches_the_chart(helm):
    write_chart("-echo", ECHO)
    write('-a,"b".yaml', "file: 1\nlist: [{a: 1, b: 2}]\nmap: {kept: 1}")
    write(
        ".reslint.yaml",
        r"""
        targets:
          - chart: -echo
            release: shop
            namespace: store
            kubernetes: "1.31"
            api_versions: [monitoring.coreos.com/v1]
            values: ['-a,"b".yaml']
            set: {a.b: "x,y=\\z", "list[0].a": 5, map: {k.io/x: "true"}, zones: [a, b], flag: 1}
        """,
    )
    [echo] = read_one(set=("flag=2",)).reading.documents
    assert (echo.name, echo.namespace) == ("shop", "store")
    assert (echo["version"].value, echo["monitored"].value) == ("v1.31.0", True)
    assert echo["seen"].value == {
        "file": 1,
        "a": {"b": "x,y=\\z"},
        "list": [{"a": 5, "b": 2}],
        "map": {"kept": 1, "k.io/x": "true"},
        "zones": ["a", "b"],
        "flag": 2,
    }


def test_extra_values_are_one_more_file(helm):
    write_chart("echo", ECHO)
    write("more.yaml", "a: file\nb: file")
    [target] = targets("echo", values=("more.yaml",), set=("c=flag",))
    extra = {"b": "é😀", "c": "extra"}
    output = template(replace(target.installation(), release="x", extra_values=extra))
    [echo] = read_bytes(output, "echo").documents
    assert (echo.name, echo["seen"].value) == ("x", {"a": "file", "b": "é😀", "c": "flag"})


def test_a_chart_that_is_switched_off_is_no_error(helm):
    write_chart("off", "{{ if .Values.enabled }}kind: Pod{{ end }}")
    source = read_one("off")
    assert source.target.is_rendered and not source.reading.documents and not source.reading.errors


def test_a_failure_costs_only_its_own_target(helm):
    write_chart("charts/a", '\n# one\n{{ required "give a host" .Values.host }}')
    write_chart("charts/b", more="dependencies: [{name: db, version: 1.0.0}]")
    seen = []
    a, b, good = read_targets(targets("charts"), lambda done, total, _: seen.append((done, total)))
    [error] = a.reading.errors
    assert "give a host" in error.message and "-f or --set" in error.message
    assert error.location[:2] == ("charts/a/templates/all.yaml", 2)
    assert "missing in charts/ directory: db" in b.reading.errors[0].message
    assert "helm dependency build charts/b" in b.reading.errors[0].message
    assert deployment(good)
    assert seen == [(0, 3), (1, 3), (2, 3), (3, 3)]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ({"values": ("absent.yaml",)}, "absent.yaml does not exist"),
        ({"release": "--post-renderer=x"}, "--release"),
    ],
)
def test_bad_options_are_named(helm, flags, said):
    assert said in read_one(CHART, **flags).reading.errors[0].message


def test_a_refused_value_is_not_quoted(helm):
    write_chart("strict", values="password: hunter2")
    write("strict/values.schema.json", '{"properties": {"password": {"pattern": "^x"}}}')
    message = read_one("strict").reading.errors[0].message
    assert "password" in message and "hunter2" not in message


NUMBER = {"type": "integer"}
STRICT = {
    "additionalProperties": False,
    "properties": {
        "count": NUMBER,
        "db": {},
        "global": {},
        "pod": {"required": ["name"], "properties": {"a.b/c": NUMBER, "ports": {"items": NUMBER}}},
    },
}


@pytest.mark.parametrize(
    ("file", "text", "line"),
    [
        ("strict/values.yaml", "db: {}\ncount: s", 2),
        ("prod.yaml", "db: {}\ncount: s", 2),
        ("prod.yaml", "count: 2\ncuont: 2", 2),
        ("prod.yaml", "count: 2\npod:\n  ports: []", 2),
        ("prod.yaml", "pod:\n  name: a\n  a.b/c: s", 3),
        ("prod.yaml", "pod:\n  name: a\n  ports:\n  - 1\n  - s", 5),
        ("prod.yaml", "count: 2\ndb:\n  count: s", 3),
        ("prod.yaml", "global:\n  count: s", 2),
        (".reslint.yaml", "targets:\n- chart: strict\n  set:\n    count: s", 4),
    ],
)
def test_a_refused_value_is_reported_at_its_line(helm, file, text, line):
    dependency = "dependencies: [{name: sub, alias: db, version: 1.0.0}]"
    write_chart("strict", values="count: 1", more=dependency)
    write_chart("strict/charts/sub")
    write("strict/values.schema.json", json.dumps(STRICT))
    counted = {"count": NUMBER, "global": {"properties": {"count": NUMBER}}}
    write("strict/charts/sub/values.schema.json", json.dumps({"properties": counted}))
    write(file, text)
    [error] = read_one("strict", values=(file,) if file == "prod.yaml" else ()).reading.errors
    assert error.location[:2] == (file, line)


def test_a_line_is_not_blamed_for_a_value_that_a_flag_sets(helm):
    write_chart("strict", values="count: 1")
    write("strict/values.schema.json", json.dumps(STRICT))
    [error] = read_one("strict", set=("count=s",)).reading.errors
    assert error.location.path == "strict/Chart.yaml"


def test_a_missing_helm_says_how_to_get_it(project, monkeypatch):
    monkeypatch.setenv("PATH", str(project))
    [error] = read_one(CHART).reading.errors
    assert "install Helm" in error.message
    assert error.location.path == f"{CHART}/Chart.yaml"


def test_a_changed_local_dependency_is_seen(helm):
    dependency = "{name: storefront, version: 1.0.0, repository: 'file://../storefront'}"
    write_chart("charts/all", more=f"dependencies: [{dependency}]")
    subprocess.run([helm, "package", CHART, "-d", "charts/all/charts"], check=True)
    assert "out of date" not in " ".join(read_one("charts/all").notes)
    edit(f"{CHART}/values.yaml", "replicaCount: 4", "replicaCount: 3")
    before, source = snapshot(), read_one("charts/all")
    assert located(source, "spec.replicas") == (f"{CHART}/values.yaml", "replicaCount: 3")
    assert deployment(source)["spec"]["replicas"].value == 3
    assert "out of date" in source.notes[-1]
    assert snapshot() == before
