"""What a chart's overlay must not hold, and where it must not go."""

import json

import pytest
import yaml

from tests.fix.helpers import WEB, contents, fix, reasons, rules, run, write
from tests.support import FIXTURES, require

PRESETS = FIXTURES / "charts/presets"
WRITE = ("--unsafe", "--write-values", "out.yaml")
DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: {{ .replicas }}
  selector: {matchLabels: {app: "LABEL"}}
  template:
    metadata: {labels: {app: "LABEL"}}
    spec:
      affinity: {{ toJson $.Values.affinity }}
      containers: [{name: app, image: "web:{{ $.Values.build }}"}]
"""
SECRET = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\ndata: {p: {{ PIPE | b64enc }} }\n"


@pytest.fixture(autouse=True)
def _helm():
    require("helm")


def chart(folder, label="web", more="", entry=""):
    body = DEPLOYMENT.replace("LABEL", label) + more
    files = {
        "Chart.yaml": "apiVersion: v2\nname: app\nversion: 0.1.0\n",
        "values.yaml": "affinity: {}\nbuild: 4f2a9c\ntag: v1.2.3\nservices: []\n",
        "templates/all.yaml": f"{{{{ range .Values.services }}}}\n{body}{{{{ end }}}}\n",
    }
    write(folder / "app", files)
    write(folder, {"own.yaml": f"services: [{{name: web, replicas: 1, {entry}}}]"})
    return "app", "-f", "own.yaml"


@pytest.mark.parametrize(
    ("entry", "pipe"),
    [
        ("password: hunter2", ""),
        ("env: [{name: API_TOKEN, value: hunter2}]", ""),
        ("env: [{name: MOTTO, value: hunter2}]", ""),
        ("args: [--word=opensesame]", ""),
        ("url: 'db://me:a@web'", ""),
        ("word: hunter2", ".word"),
        ("word: hunter2", ".word | sha256sum"),
    ],
)
def test_a_list_with_a_secret_is_not_copied(tmp_path, entry, pipe):
    given = chart(tmp_path, more=pipe and SECRET.replace("PIPE", pipe), entry=entry)
    report = fix(tmp_path, *given, *WRITE)
    assert "repeat all of services" in reasons(report)["replicas-min"]
    assert "hunter2" not in json.dumps(report) + (tmp_path / "out.yaml").read_text()


@pytest.mark.parametrize(
    ("entry", "more"),
    [
        ("tolerations: [{key: gpu, operator: Exists}]", ""),
        ("image: shop/checkout:1.2, env: [{name: A, value: 'http://web:8080'}, {value: info}]", ""),
        ("", SECRET.replace("PIPE", '"x"')),
    ],
)
def test_a_copied_list_says_that_it_freezes_its_values(tmp_path, entry, more):
    given = chart(tmp_path, more=more, entry=entry)
    assert "replicas-min" in rules(fix(tmp_path, *given, *WRITE)["fixed"])
    assert "have to be changed here.\nservices:" in (tmp_path / "out.yaml").read_text()


@pytest.mark.parametrize(
    "part", ["$.Release.Namespace", "$.Values.build", "$.Values.tag | replace `.` `-`"]
)
def test_no_selector_holds_a_namespace_or_a_tag(tmp_path, part):
    report = fix(tmp_path, *chart(tmp_path, label=f"web-{{{{ {part} }}}}"), "--unsafe")
    ((term,),) = report["charts"][0]["values"]["affinity"]["podAntiAffinity"].values()
    assert (term["labelSelector"], term["matchLabelKeys"][-1]) == ({}, "app")


def test_a_later_file_that_overrides_the_overlay_is_named(tmp_path):
    write(tmp_path, {"out.yaml": "", "late.yaml": "replicaCount: 3\npdb: {create: false}\n"})
    report = fix(tmp_path, PRESETS, "-f", "out.yaml", "-f", "late.yaml", *WRITE)
    assert "late.yaml comes later and overrides replicaCount" in reasons(report)["replicas-even"]
    assert "late.yaml comes later and overrides pdb.create" in reasons(report)["pdb-missing"]


@pytest.mark.parametrize(
    "name", ["templates/x.yaml", "crds/x.yaml", "charts/x.yaml", "Chart.yaml", "values.yaml"]
)
def test_values_are_not_written_into_the_chart(tmp_path, name):
    given = chart(tmp_path)
    before = contents(tmp_path)
    result = run(tmp_path, "fix", *given, "--write-values", f"app/{name}")
    assert (result.exit_code, contents(tmp_path)) == (2, before)
    assert "as part of a chart" in result.stderr


SIGNED = "word: ENC[AES256_GCM,data:AA]\nsops:\n  mac: ENC[AES256_GCM,data:AA]\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".reslint.yaml", "profile: three-zone\n"),
        (".reslint.yaml", None),
        ("other-config.yaml", "targets: [{chart: app}]\n"),
        ("base/kustomization.yaml", "resources: [web.yaml]\n"),
        ("secrets.yaml", SIGNED),
        ("secrets.json", json.dumps(yaml.safe_load(SIGNED))),
        ("known.json", '{"version": 1, "findings": []}'),
        ("web.yaml", WEB),
        ("skaffold.yaml", "apiVersion: skaffold/v4\nkind: Config\n"),
        ("deploy.yaml", "releases: []\n"),
        (".gitlab-ci.yml", "build: {script: [make]}\n"),
        ("docker-compose.yml", "services: {web: {image: web}}\n"),
        ("mkdocs.yml", "site_name: a\nnav: []\ntheme: b\n"),
        ("database.yml", "production: {adapter: postgresql}\n"),
        ("application.yml", "tag: a\nspring: {main: {}}\n"),
        ("prometheus.yml", "global: {}\nscrape_configs: []\n"),
        ("README.md", "# Shop\n"),
    ],
)
def test_values_are_not_merged_into_another_kind_of_file(tmp_path, name, content):
    given = chart(tmp_path)
    write(tmp_path, {name: content} if content else {})
    (tmp_path / "link.yaml").symlink_to(name)
    before = contents(tmp_path)
    for path in (name, "link.yaml"):
        result = run(tmp_path, "fix", *given, "--write-values", path)
        assert (result.exit_code, contents(tmp_path)) == (2, before)
        assert "give --write-values another file" in result.stderr


def test_a_signed_file_is_refused_though_helm_is_given_it(tmp_path):
    write(tmp_path, {"out.yaml": SIGNED})
    assert run(tmp_path, "fix", *chart(tmp_path), "-f", "out.yaml", *WRITE).exit_code == 2


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("# none yet\n", ()),
        ("tag: v2\nold: 1\nolder: 2\noldest: 3\n", ()),
        ("old: 1\n", ()),
        ("tag: v2\nsops: {enabled: true}\n", ()),
        ("apiVersion: apps/v1\nkind: Deployment\ntargets: []\n", ("-f", "out.yaml")),
    ],
)
def test_values_of_any_shape_are_merged(tmp_path, content, options):
    write(tmp_path, {"out.yaml": content})
    assert fix(tmp_path, *chart(tmp_path), *options, *WRITE)["written"] == ["out.yaml"]
    assert (tmp_path / "out.yaml").read_text().startswith(content)


def test_a_word_for_two_nodes_does_not_cover_another_targets_forty(tmp_path):
    chart(tmp_path)
    targets = [{"name": n, "chart": "app", "values": [f"{n}.yaml", "out.yaml"]} for n in ("a", "b")]
    write(tmp_path, {".reslint.yaml": json.dumps({"targets": targets}), "out.yaml": ""})
    write(tmp_path, {"a.yaml": "services: [{name: web, replicas: 2}]"})
    options = (
        "--target",
        "a",
        "--unsafe",
        "--select=host-anti-affinity",
        "--write-values=out.yaml",
    )
    write(tmp_path, {"b.yaml": "services: [{name: web, replicas: 40}]"})
    assert "(40 nodes); give it a values" in reasons(fix(tmp_path, *options))["host-anti-affinity"]
    write(tmp_path, {"b.yaml": "services: [{name: web, replicas: 2}]"})
    assert "Deployment web in b" in "".join(fix(tmp_path, *options)["cautions"])
