"""Root modules and plans are judged with the values that Terraform would give them."""

import json
import shutil
from pathlib import Path

import pytest

from reslint import api
from reslint.sources.load import read_targets
from tests.git import commit
from tests.project.clusters import run
from tests.sources.project import CHART, edit, line_of, snapshot, targets, write
from tests.support import require

DEPLOYMENT = """
resource "kubernetes_deployment_v1" "api" {
  wait_for_rollout = false
  metadata { name = "api" }
  spec {
    replicas = REPLICAS
    selector { match_labels = { my_app = "api" } }
    strategy {
      rolling_update { max_surge = "1" }
    }
    template {
      metadata { labels = { my_app = "api" } }
      spec {
        host_ipc = "false"
        dynamic "toleration" {
          for_each = TOLERATIONS
          iterator = taint
          content {
            key    = taint.key
            value  = taint.value
            effect = "NoSchedule"
          }
        }
        topology_spread_constraint {
          topology_key = "topology.kubernetes.io/zone"
          match_label_keys = ["pod-template-hash"]
          label_selector { match_labels = { my_app = "api" } }
        }
        container {
          name  = "api"
          image = "${data.aws_ecr_repository.api.url}:1"
          port { container_port = data.aws_ssm_parameter.port.value }
          env {
            name  = "HOST"
            value = data.aws_ssm_parameter.port.value
          }
          resources { requests = { cpu = 0.1, memory = "1Gi" } }
        }
      }
    }
  }
}
data "aws_ecr_repository" "api" {}
data "aws_ssm_parameter" "port" {}
"""
UNKNOWN = "data.aws_ssm_parameter.port.value"


@pytest.fixture(autouse=True)
def _tofu(chart_alone):
    require("tofu")


def release(body, path="infra/main.tf", more=""):
    head = f'name = "web"\nchart = "${{path.module}}/../{CHART}"'
    write(path, f'resource "helm_release" "web" {{\n{head}\n{body}\n}}\n{more}')


def deployment(replicas="4", tolerations='{ "k8s.scaleway.com/multiaz" = true }', more=""):
    shutil.rmtree("charts", ignore_errors=True)
    text = DEPLOYMENT.replace("REPLICAS", replicas).replace("TOLERATIONS", tolerations)
    write("infra/main.tf", text + more)


def replicas(report):
    assert not report.errors
    return {result.target: result.workload.floor for result in report.results}


def verdicts(*args):
    report = json.loads(run("simulate", *args, "--format=json").stdout)
    return [(found["name"], found["verdict"]) for found in report["workloads"]]


def errors(*paths, **options):
    return " ".join(error.message for error in api.lint(*paths, **options).errors)


def objects():
    return [d.data for source in read_targets(targets(".")) for d in source.reading.documents]


@pytest.mark.parametrize(
    ("body", "path", "line"),
    [
        ('set {\nname = "replicaCount"\nvalue = "1"\n}', "main.tf", 'value = "1"'),
        ('set = [{\nname = "replicaCount"\nvalue = 3 - 2\n}]', "main.tf", "value = 3 - 2"),
        (
            'set_sensitive = [{ name = "replicaCount", value = var.pods }]\n'
            'set = [{ name = "replicaCount", value = 6 }]',
            "terraform.tfvars",
            "pods = 1",
        ),
        (
            'dynamic "set" {\nfor_each = {\nreplicaCount = 1\n}\n'
            "content {\nname = set.key\nvalue = set.value\n}\n}",
            "main.tf",
            "replicaCount = 1",
        ),
        ('values = ["replicaCount: 6", file("one.txt")]', "one.txt", "replicaCount: 1"),
        ('values = [templatefile("a.tftpl", { n = var.pods })]', "terraform.tfvars", "pods = 1"),
        (
            'values = [templatefile("a.tftpl", { n = 1 })]',
            "main.tf",
            'values = [templatefile("a.tftpl", { n = 1 })]',
        ),
        (
            "values = [<<-END\n  a: b\n  replicaCount: ${2 - 1}\nEND\n]",
            "main.tf",
            "replicaCount: ${2 - 1}",
        ),
        (
            'values = [yamlencode(merge({ replicaCount = 6 }, yamldecode(file("one.txt"))))]',
            "one.txt",
            "replicaCount: 1",
        ),
    ],
)
def test_a_value_leads_to_the_line_that_sets_it(body, path, line):
    write("infra/one.txt", "a: b\nreplicaCount: 1")
    write("infra/a.tftpl", "%{ if true ~}\nreplicaCount: ${n}\n%{ endif ~}")
    write("infra/terraform.tfvars", "pods = 1")
    release(body, more='variable "pods" { default = 6 }')
    before, report = snapshot(), api.lint(".")
    assert replicas(report) == {"helm_release/default/web@infra": 1}
    assert line_of(report, "replicas-min") == (f"infra/{path}", line)
    assert snapshot() == before


def test_set_gives_the_types_that_the_provider_does():
    release(
        'set = [{ name = "a\\\\.b", value = true }, { name = "c", value = 1, type = "string" }]\n'
        'set_list = [{ name = "d", value = ["x", "2"] }]'
    )
    [declaration] = read_targets(targets("."))[0].declarations
    assert declaration.layers[1:] == ({"a.b": True}, {"c": "1"}, {"d": ["x", 2]})


@pytest.mark.parametrize(("comma", "is_read"), [(",", False), ("\\\\,", True)])
def test_a_comma_in_a_set_value_hides_no_key(comma, is_read):
    release(f'set = [{{ name = "tag", value = "a{comma}replicaCount=1" }}]')
    report = api.lint(".")
    assert any("comma" in error.message for error in report.errors) != is_read


def test_json_override_and_tofu_files():
    body = {"name": "web", "chart": f"../{CHART}", "values": ["replicaCount: ${var.pods}"]}
    content = {"name": "${set.value}", "value": "a"}
    body["dynamic"] = {"set": {"for_each": ["tag"], "content": content}}
    pods = {"pods": {"type": "number", "default": 1}}
    write(
        "infra/a.tf.json",
        json.dumps({"resource": {"helm_release": {"web": body}}, "variable": pods}),
    )
    write("infra/override.tf", 'variable "pods" { default = 3 }')
    write("infra/override.tofu", 'variable "pods" { default = 5 }')
    assert list(replicas(api.lint(".")).values()) == [5]
    write("infra/terraform.tfvars", "pods = 6")
    write("infra/z.auto.tfvars.json", '{"pods": 7}')
    assert list(replicas(api.lint("infra/a.tf.json")).values()) == [7]


def test_each_tfvars_file_is_an_environment_and_init_writes_that_down():
    release('values = ["replicaCount: ${var.pods}"]', more='variable "pods" { default = 8 }')
    write("infra/envs/common.tfvars", "pods = 2")
    write("infra/envs/prod.tfvars", "pods = 6")
    write("infra/envs/dev.tfvars", "")
    write("infra/example.tfvars", "pods = 1")
    write("variables/shared.tf", 'variable "pods" {}')
    write("variables/eu/infra.tfvars", "pods = 4")
    expected = {"dev": 2, "prod": 6, "eu": 4}
    expected = {f"helm_release/default/web@infra/{name}": n for name, n in expected.items()}
    assert replicas(api.lint(".")) == expected
    assert run("init").exit_code == 0
    assert replicas(api.lint()) == expected


def test_a_target_gives_variables_and_a_workspace():
    values = 'values = ["replicaCount: ${var.pods[terraform.workspace]}"]'
    release(values, more='variable "pods" {}')
    assert verdicts(".") == [("web", "unknown")]
    write(
        ".reslint.yaml", "targets:\n- terraform: infra\n  workspace: a\n  variables: {pods: {a: 1}}"
    )
    assert line_of(api.lint(), "replicas-min") == (".reslint.yaml", "variables: {pods: {a: 1}}")


def test_folders_of_one_name_are_two_clusters():
    for place in ("eu", "us"):
        write(f"{place}/app/main.tf", 'module "a" { source = "../../infra" }')
    release("")
    assert list(replicas(api.lint("."))) == [
        f"helm_release/default/a.web@{place}/app" for place in ("eu", "us")
    ]


def test_a_typed_resource_becomes_its_object():
    deployment('"4"')
    [found] = objects()
    pod = found["spec"]["template"]["spec"]
    assert found["metadata"] == {"name": "api", "namespace": "default"}
    assert (found["spec"]["replicas"], found["spec"]["strategy"]) == (
        4,
        {"rollingUpdate": {"maxSurge": 1}},
    )
    assert pod["hostIPC"] is False and pod["tolerations"][0]["value"] == "true"
    assert pod["topologySpreadConstraints"][0] == {
        "maxSkew": 1,
        "whenUnsatisfiable": "DoNotSchedule",
        "topologyKey": "topology.kubernetes.io/zone",
        "matchLabelKeys": ["pod-template-hash"],
        "labelSelector": {"matchLabels": {"my_app": "api"}},
    }
    assert "invalid-manifest" not in {finding.rule for finding in api.lint(".").findings}
    edit("infra/main.tf", '"kubernetes_deployment_v1"', '"kubernetes_daemonset"')
    assert objects()[0]["spec"]["updateStrategy"] == found["spec"]["strategy"]


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [
        ({}, "survives"),
        ({"replicas": UNKNOWN}, "unknown"),
        ({"tolerations": UNKNOWN}, "unknown"),
        ({"tolerations": "{}"}, "down"),
    ],
)
def test_an_unknown_value_counts_only_where_it_bears(changes, verdict):
    deployment(**changes)
    assert verdicts(".") == [("api", verdict)]


def test_an_unknown_node_label_raises_no_false_alarm():
    deployment()
    edit("infra/main.tf", 'host_ipc = "false"', f"node_selector = {{ pool = {UNKNOWN} }}")
    rules = {finding.rule for finding in api.lint(".").findings}
    assert "not-understood" in rules and "unschedulable" not in rules


AUTOSCALER = """
resource "kubernetes_horizontal_pod_autoscaler" "api" {
  count = COUNT
  metadata { name = "api" }
  spec {
    min_replicas = 1
    max_replicas = 9
    target_cpu_utilization_percentage = 50
    scale_target_ref {
      kind = "Deployment"
      name = kubernetes_deployment_v1.api.metadata[0].name
    }
  }
}
"""


def test_an_autoscaler_counts_if_it_is_known_to_exist():
    deployment(more=AUTOSCALER.replace("COUNT", "1"))
    assert line_of(api.lint("."), "replicas-min") == ("infra/main.tf", "min_replicas = 1")
    edit("infra/main.tf", "count = 1", "count = 0")
    assert list(replicas(api.lint(".")).values()) == [4]
    edit("infra/main.tf", "count = 0", f"count = {UNKNOWN}")
    assert "data.aws_ssm_parameter.port" in errors(".")


@pytest.mark.parametrize(
    "resource",
    [
        '"kubectl_manifest" "a" {\nyaml_body = templatefile("web.yaml", { pods = 1 + 0 })\n}',
        '"kubectl_manifest" "a" {\nfor_each = data.kubectl_path_documents.a.manifests\n'
        'yaml_body = each.value\n}\ndata "kubectl_path_documents" "a" {\n'
        'pattern = "${path.module}/*.yaml"\nvars = { pods = 1 }\n}',
        '"kubernetes_manifest" "a" {\nfor_each = fileset(".", "*.yaml")\n'
        "manifest = yamldecode(templatefile(each.key, { pods = 1 + 0 }))\n}",
    ],
)
def test_a_manifest_is_judged_once_with_its_variables(resource):
    deployment()
    text = json.dumps(objects()[0], indent=1).replace('"replicas": 4', '"replicas": ${pods}')
    write("infra/web.yaml", f"# first\n---\n{text}")
    write("infra/main.tf", f"resource {resource}")
    assert list(replicas(api.lint(".")).values()) == [1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('resource "helm_release" "a" {', "infra: this is not valid HCL"),
        ('resource "helm_release" "a" { chart = var.a }\nvariable "a" {}', "var.a has no value"),
        ('resource "helm_release" "a" { chart = "/etc" }', "outside the repository"),
        (
            'resource "kubectl_manifest" "a" { yaml_body = a.b.c }',
            "kubectl_manifest a is not judged",
        ),
        ('resource "argocd_application" "a" {}', "argocd_application a is not judged"),
        ('module "a" { source = "cloudposse/helm-release/aws" }', "needs --allow-commands"),
        ('module "a" { source = "../../outside" }', "needs --allow-commands"),
        ('resource "helm_release" "a" { count = 0 }', ""),
        ('resource "aws_eks_cluster" "kubernetes" {}\n# resource "helm_release" "a" {}', ""),
    ],
)
def test_what_cannot_be_judged_is_named(text, expected):
    write("../outside/main.tf", 'resource "helm_release" "a" {}')
    write("infra/main.tf", text)
    found = errors(".")
    assert expected in found and bool(found) == bool(expected)


def test_terragrunt_may_replace_any_default():
    release("")
    write("live/prod/terragrunt.hcl", 'terraform { source = "../..//infra" }')
    assert "Terragrunt" in errors(".")


@pytest.mark.usefixtures("online")
def test_a_remote_module_is_fetched_with_consent_and_kept_for_offline_runs(project):
    deployment("var.pods", more='variable "pods" {}')
    commit()
    source = f"git::{project.as_uri()}//infra"
    shutil.rmtree("infra")
    write("root/main.tf", f'module "a" {{\nsource = "{source}"\npods = 1\n}}')
    write(".reslint.yaml", "targets: [{terraform: root}]")
    assert "--allow-commands" in run("check", "--targets").output
    assert "cache" in run("check", "--targets", "--allow-commands", "--offline").output
    for more in ([], ["--offline"]):
        report = json.loads(
            run("check", "--targets", "--allow-commands", "--format=json", *more).stdout
        )
        assert {found["location"]["path"] for found in report["findings"]} == {"root/main.tf"}


def test_a_root_module_that_the_config_lacks_is_named_unless_a_chart_stands_for_it():
    release('values = ["replicaCount: 6"]')
    config = "targets: [{chart: %s, release: web, namespace: default, set: {replicaCount: %d}}]"
    write(".reslint.yaml", config % (CHART, 4))
    assert "helm_release web is not judged" in errors()
    write(".reslint.yaml", config % (CHART, 6))
    assert not errors()


def test_a_listed_root_module_hides_no_manifest():
    deployment()
    write("infra/other.json", json.dumps(objects()[0]).replace("api", "other"))
    write(".reslint.yaml", "targets: [{terraform: infra}]")
    assert "infra/other.json" in errors()
    assert [name for name, _ in sorted(verdicts("infra"))] == ["api", "other"]


def test_a_missing_program_is_named(monkeypatch):
    deployment("2 + 2")
    monkeypatch.setenv("PATH", "")
    assert "install OpenTofu" in errors(".")


def planned(resource_type, after, unknown=None, sensitive=None):
    change = {"after": after, "after_unknown": unknown or {}, "after_sensitive": sensitive or {}}
    address = f'module.a["eu"].{resource_type}.web'
    entry = {"address": address, "mode": "managed", "type": resource_type, "change": change}
    deleted = {**entry, "address": f"{resource_type}.old", "change": {"after": None}}
    written = [{"address": f"{resource_type}.web", "expressions": {key: {} for key in after}}]
    configuration = {"root_module": {"module_calls": {"a": {"module": {"resources": written}}}}}
    plan = {
        "planned_values": {},
        "resource_changes": [entry, deleted],
        "configuration": configuration,
    }
    write("plan.json", json.dumps(plan))
    write(".reslint.yaml", "targets: [{terraform_plan: plan.json}]")


def test_a_plan_is_judged_and_its_secrets_are_never_shown():
    after = {
        "name": "web",
        "chart": CHART,
        "values": ["replicaCount: 1\npriorityClassName: hunter2-a\n"],
        "set_sensitive": [{"name": "nodeSelector.a", "value": "hunter2-b"}],
    }
    planned("helm_release", after, {"version": True, "id": True}, {"values": [True]})
    assert replicas(api.lint()) == {"helm_release/default/a[eu].web@plan.json": 1}
    assert "hunter2" not in run("check", "--targets", "--format=json").output


def test_a_plans_unknown_count_gives_an_unknown_verdict():
    after = {"name": "web", "chart": CHART, "set": [{"name": "replicaCount"}]}
    planned("helm_release", after, {"set": [{"value": True}]})
    assert verdicts("--targets") == [("web", "unknown")]


def test_a_plans_zeros_and_computed_fields_are_unset():
    shutil.rmtree("charts")
    spec = {"min_available": "", "max_unavailable": "1", "selector": [None]}
    after = {"metadata": [{"name": "a", "labels": None}], "spec": [spec]}
    planned("kubernetes_pod_disruption_budget_v1", after, {"id": True})
    assert objects()[0]["spec"] == {"maxUnavailable": 1, "selector": {}}
    Path("plan.json").write_text('{"values": {}}')
    assert "no plan in JSON" in errors()


def test_fix_prints_the_values_and_changes_no_file():
    write("infra/values.yaml", "replicaCount: 1")
    release('values = [file("values.yaml")]')
    before = snapshot()
    assert "replicaCount: 2" in run("fix", ".", "--unsafe", "--write").output
    assert snapshot() == before


def test_each_provider_alias_is_a_cluster_unless_the_target_names_one():
    release("", path="service/main.tf")
    call = 'module "us" {\nsource = "../service"\nproviders = { helm = helm.us }\n}'
    release("provider = helm.eu", more=call)
    assert {result.cluster for result in api.lint(".").results} == {"infra/eu", "infra/us"}
    write(".reslint.yaml", "clusters: {all: {}}\ntargets: [{terraform: infra, cluster: all}]")
    assert {result.cluster for result in api.lint(".").results} == {"all"}


def test_each_provider_alias_of_a_plan_is_a_cluster():
    change = {"after": {"name": "web", "chart": CHART}}
    blocks = [{"address": f"helm_release.{n}", "provider_config_key": f"helm.{n}"} for n in "ab"]
    resource = {"mode": "managed", "type": "helm_release", "change": change}
    changes = [resource | {"address": block["address"]} for block in blocks]
    providers = {f"helm.{n}": {"name": "helm", "alias": n} for n in "ab"}
    configuration = {"provider_config": providers, "root_module": {"resources": blocks}}
    plan = {"planned_values": {}, "resource_changes": changes, "configuration": configuration}
    write("plan.json", json.dumps(plan))
    write(".reslint.yaml", "targets: [{terraform_plan: plan.json}]")
    assert {result.cluster for result in api.lint().results} == {"a", "b"}
