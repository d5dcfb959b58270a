"""A declared Helm release is rendered with its own values, on its own cluster."""

import json
from functools import partial

import jsonschema
import pytest

import reslint_schemas
from reslint import api
from reslint.errors import Location
from reslint.read.files import read_file
from reslint.record import replace
from reslint.sources.declaration import UNKNOWN, Declaration
from reslint.sources.declared_target import DeclaredTarget
from reslint.sources.flux.source import FluxSource
from reslint.sources.release.description import ChartReference, HelmRelease
from reslint.sources.release.layers import computed_layer, file_layer, set_layer, subtree_layer
from reslint.sources.release.target import deploying
from reslint.sources.source import LoadedTarget
from tests.git import commit
from tests.manifests import dump
from tests.project.clusters import run
from tests.sources.declared.objects import application, kustomization, local_release, release
from tests.sources.project import CHART, edit, line_of, snapshot, write
from tests.support import require

RELEASE = f"""
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: web, namespace: shop}}
spec:
  chart: {{spec: {{chart: ./{CHART}, sourceRef: {{kind: GitRepository, name: flux-system}}}}}}
"""
ONE_POD = "  values:\n    replicaCount: 1\n"

pytestmark = pytest.mark.usefixtures("chart_alone")


def judged(report):
    assert not report.errors
    return {result.target: result.workload.floor for result in report.results}


def test_a_release_is_judged_with_its_values_and_its_chart_is_not_judged_again():
    write("flux/web.yaml", RELEASE + ONE_POD)
    before, report = snapshot(), api.lint(".")
    assert judged(report) == {"HelmRelease/shop/web@flux": 1}
    assert line_of(report, "replicas-min") == ("flux/web.yaml", "replicaCount: 1")
    assert snapshot() == before


def test_a_default_leads_to_the_chart_and_an_absent_field_to_the_release():
    edit(f"{CHART}/values.yaml", "replicaCount: 4", "replicaCount: 3")
    edit(f"{CHART}/values.yaml", "  enabled: true", "  enabled: false")
    write("flux/web.yaml", RELEASE + "  values:\n    tag: a\n")
    report = api.lint(".")
    assert line_of(report, "replicas-even") == (f"{CHART}/values.yaml", "replicaCount: 3")
    assert line_of(report, "pdb-missing") == ("flux/web.yaml", "values:")


def test_a_post_renderer_is_applied_and_has_its_line():
    require("kustomize")
    patch = """\
  postRenderers:
    - kustomize:
        patches:
          - target: {kind: Deployment}
            patch: |
              - {op: remove, path: /spec/template/spec/priorityClassName}
              - {op: replace, path: /spec/replicas, value: 3}
"""
    write("flux/web.yaml", RELEASE + "  values:\n    tolerations: [{key: a}]\n" + patch)
    report = api.lint(".")
    assert list(judged(report).values()) == [3]
    assert "value: 3" in line_of(report, "replicas-even")[1]
    assert "op: remove" in line_of(report, "priority-class")[1]
    assert line_of(report, "zone-toleration")[1] == "tolerations: [{key: a}]"


def test_each_overlay_has_its_own_copy_of_a_release():
    require("kustomize")
    write("base/web.yaml", RELEASE + "  values: {replicaCount: 4}\n")
    write("base/kustomization.yaml", "resources: [web.yaml]")
    write("staging/kustomization.yaml", "resources: [../base]")
    write("prod/kustomization.yaml", "resources: [../base]\npatches: [{path: one.yaml}]")
    write("prod/one.yaml", RELEASE.partition("  chart")[0] + ONE_POD)
    report = api.lint(".")
    assert judged(report) == {"HelmRelease/shop/web@prod": 1, "HelmRelease/shop/web@staging": 4}
    assert line_of(report, "replicas-min") == ("prod/one.yaml", "replicaCount: 1")


def test_a_release_that_fails_stops_no_other():
    broken = local_release(values={"podDisruptionBudget": "Helm refuses this"})
    write("flux/all.yaml", f"{RELEASE}{ONE_POD}---\n{dump(broken)}")
    report = api.lint(".")
    assert [result.workload.floor for result in report.results] == [1]
    assert "cache" in report.errors[0].message and report.exit_status() == 2


def test_an_account_closes_each_format():
    broken = local_release(values={"podDisruptionBudget": "Helm refuses this"})
    write("flux/all.yaml", f"{RELEASE}---\n{dump(broken, application('absent'), release('left'))}")
    write(".reslint.yaml", "unlisted: [HelmRelease/left]")
    report = api.lint(".")
    said = "4 declared releases: 1 judged, 1 unlisted, 2 not judged (1 as rendering failed; 1 as"
    assert all(said in api.render(report, name) for name in ("text", "markdown", "json"))
    assert said in " ".join(run("simulate", ".").output.split())
    data = json.loads(api.render(report, "json"))
    jsonschema.validate(data, reslint_schemas.load("report.schema"))
    assert [(own["name"], own["status"], own["target"]) for own in data["releases"][:2]] == [
        ("web", "judged", "HelmRelease/shop/web@flux"),
        ("cache", "not judged", "HelmRelease/shop/cache@flux"),
    ]


def test_a_key_that_the_chart_never_reads_has_its_line():
    write("flux/web.yaml", RELEASE + "  values:\n    replicas: 6\n")
    assert line_of(api.lint("."), "value-unread") == ("flux/web.yaml", "replicas: 6")


def test_the_hook_and_the_base_revision_follow_a_release():
    commit(files={"flux/web.yaml": RELEASE + ONE_POD, "other.yaml": "a: b"})
    touched = ["flux/web.yaml", f"{CHART}/templates/pdb.yaml", "other.yaml"]
    assert [run("hook", path).exit_code for path in touched] == [1, 1, 0]
    assert run("check", ".", "--base", "HEAD").exit_code == 0
    edit("flux/web.yaml", "replicaCount: 1", "replicaCount: 1\n    tolerations: []")
    assert run("check", ".", "--base", "HEAD").exit_code == 1


def test_init_leaves_a_declared_chart_to_its_release():
    write("flux/web.yaml", RELEASE + ONE_POD)
    assert run("init").exit_code == 0
    assert judged(api.lint()) == {"HelmRelease/shop/web@flux": 1}


class FileTarget(DeclaredTarget, frozen=True, kw_only=True):
    """A source of the test's own, which deploys one file."""

    kind = noun = "file"
    file: str

    def own_inputs(self):
        return [self.file]

    def may_declare(self):
        return True

    def load(self):
        return LoadedTarget(self, read_file(self.root, self.file))


@pytest.fixture
def own_source(monkeypatch):
    def declared_by(self, deployer, references):
        bare, spec, root = Declaration.of(deployer), deployer["spec"], references.root
        if deployer.kind == "Kustomization":
            path, cluster = spec["path"].text, spec["cluster"].text or None
            make_target = partial(FileTarget, file=path)
            return [replace(bare, path=path, cluster=cluster, make_target=make_target)]
        layers = (
            file_layer(root, "values/shared.yaml"),
            computed_layer({"priorityClassName": ""}, lambda key: Location("values/made.txt", 2)),
            subtree_layer(root, spec["values"]),
            *(set_layer(key, at.value, at) for key, at in spec["set"].entries()),
        )
        return [deploying(bare, HelmRelease("web", "shop", ChartReference(CHART), layers))]

    monkeypatch.setattr(FluxSource, "declared_by", declared_by)
    write("values/shared.yaml", "replicaCount: 3")
    write("values/made.txt", "a\nb")
    write("apps/web.yaml", RELEASE + "  values: |\n    tag: a\n    tolerations: [{key: a}]\n")
    for cluster in ("prod", "staging"):
        root = kustomization(f"{cluster}.yaml", cluster=cluster)
        root["metadata"]["name"] = "root"
        write(f"{cluster}.yaml", dump(root, kustomization("apps/web.yaml")))


def test_a_source_yields_sources_and_names_their_clusters(own_source):
    write(".reslint.yaml", "clusters: {prod: {profile: three-zone}}")
    report = api.lint(".")
    assert not report.errors
    zones = {result.cluster: len(result.outcome.zone_loss) for result in report.results}
    assert zones == {"prod": 3, "staging": 2} and len(report.results) == 2
    staging = api.lint(".", cluster="staging")
    assert line_of(staging, "replicas-even") == ("values/shared.yaml", "replicaCount: 3")
    assert line_of(staging, "zone-toleration") == ("apps/web.yaml", "tolerations: [{key: a}]")


def test_the_last_layer_wins_and_a_change_above_a_release_touches_it(own_source):
    edit("apps/web.yaml", "  values:", "  set: {replicaCount: 1}\n  values:")
    commit()
    staging = api.lint(".", cluster="staging")
    assert line_of(staging, "replicas-min") == ("apps/web.yaml", "set: {replicaCount: 1}")
    output = run("hook", "prod.yaml").output
    assert "replicas-min" in output and "staging" not in output


@pytest.mark.parametrize(
    ("values", "verdict"),
    [
        ({"host": f"{UNKNOWN}.example", "password": UNKNOWN, "priorityClassName": UNKNOWN}, None),
        ({"replicaCount": UNKNOWN, "host": "a"}, "unknown"),
        ({"tolerations": UNKNOWN, "host": "a"}, "unknown"),
        ({"mode": UNKNOWN, "host": UNKNOWN}, "unknown"),
    ],
)
def test_a_value_that_is_not_known_counts_only_where_it_bears(values, verdict):
    template = f"{CHART}/templates/deployment.yaml"
    count = 'eq .Values.mode "alone" | ternary 1 .Values.replicaCount }}'
    edit(template, ".Values.replicaCount }}", count)
    edit(template, "storefront:1", 'storefront:1\n          args: [{{ required "" .Values.host }}]')
    edit(f"{CHART}/values.yaml", "replicaCount: 4", "mode: many\nreplicaCount: 1")
    lines = [f"    {key}: {value}\n" for key, value in ({"replicaCount": 4} | values).items()]
    write("flux/web.yaml", f"{RELEASE}  values:\n{''.join(lines)}")
    report = api.lint(".")
    assert [result.verdict for result in report.results] == [verdict or "survives"]
    assert [finding.rule for finding in report.findings] == (["not-understood"] if verdict else [])
    if verdict:
        assert line_of(report, "not-understood")[1] == f"{next(iter(values))}: {UNKNOWN}"
