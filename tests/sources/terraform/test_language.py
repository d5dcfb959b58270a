"""Our evaluation of Terraform's expressions, held against the real program's."""

import base64
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from reslint.errors import InputError
from reslint.read.root import RootFolder
from reslint.sources.declaration import UNKNOWN
from reslint.sources.terraform.evaluation import Configuration, Inputs
from reslint.sources.terraform.language.files import Files
from tests.support import require

CONTEXT = """
variable "sizes" {
  type    = map(object({ pods = optional(number, 4), zones = optional(set(string), ["b", "a"]) }))
  default = { small = { pods = "2" }, large = {} }
}
variable "mixed" {
  type    = map(any)
  default = { on = false, name = "x" }
}
variable "never_null" {
  default  = 3
  nullable = false
}
locals {
  ports = [{ name = "http", at = [80, 8080] }, { name = "dns", at = [53] }]
  a-b   = 1 /* a comment */ + 1 # another
}
module "child" {
  source   = "./child"
  for_each = var.sizes
  pods     = each.value.pods
}
"""
EXPRESSIONS = [
    "var.sizes",
    "var.mixed",
    "var.never_null",
    "local.a-b",
    "1 + 2 * 3 - -4 % 3 / 2",
    "1 < 2 == true && !false || false",
    '["1" == 1, true == 1, 1.0 == 1, null == null, "a" != null, [1] == [2]]',
    'true ? 1 : "a"',
    'false ? {} : { on = false, name = "x" }',
    "true ? false ? 1 : 2 : 3",
    "local.ports[*].name",
    "local.ports[*].at[0]",
    "local.ports.*.at[0]",
    "local.ports.0.at.1",
    "[null[*], 1[*]]",
    "[for key, zone in var.sizes.large.zones : [key, zone]]",
    '{ for port in local.ports : port.name => length(port.at) if port.name != "" }',
    '{ for word in ["aa", "b", "cc"] : length(word) => word... }',
    '{ (local.a-b) = 1, "x${1}" : 2, true = 3, a-b = 4\n c = 5 }',
    r'"\t\"\u00e9\\n $${a} %%{b} 100% $5 ${1.50} ${true}"',
    'upper("$${a} %%{b}\\n")',
    '"${[1]}"',
    '"a ${~ "b" ~} c%{ if false }d%{ else }e%{ endif }"',
    "<<-END\n    a:\n      b: ${local.a-b}\n\n    c: \\n\n  END\n",
    "<<END\n  a\n%{ for port in local.ports ~}\n  - ${port.name}\n%{ endfor ~}\nEND\n",
    "<<-END\n  a:\n  %{~ if true ~}\n    b: 1\n  %{~ endif ~}\n  c: 2\n  END\n",
    'templatefile("child/list.tftpl", { items = ["a", "b"] })',
    'yamldecode(file("${path.module}/child/values.yaml"))',
    'yamldecode(yamlencode({ a = [1, "2"] }))',
    '[fileexists("main.tf"), fileexists("none"), fileset(".", "**/*.{yaml,tftpl}")]',
    '[fileset(".", "main.tf,x"), fileset(".", "m[a-c]??.{tf,x}")]',
    'fileset("child", "[^m]*")',
    'filebase64("child/values.yaml")',
    "merge({ a = 1, b = 1 }, null, [{ b = 2 }]...)",
    "concat([1], flatten([[2, [3]], []]))",
    '[keys(var.sizes), values({ b = 1, a = 2 }), element(["a", "b"], 3), length("é")]',
    '[lookup({ a = 1 }, "b", 2), lookup({ a = null }, "a", 2), coalesce("", null, "a")]',
    'coalesce(1, "a")',
    '[toset(["b", "a", "b"]), toset([10, 9]), tolist([1, "a"]), tomap({ a = 1, b = "x" })]',
    '[for key, _ in setunion(["b"], ["a"]) : key]',
    '[try(local.ports[5], file("none"), tonumber("x"), 7), can(var.sizes.none), can(var.sizes)]',
    'format("%s-%03d", cidrhost("10.0.0.0/8", max(1, 2)), 7)',
    "{ for name, child in module.child : name => child.doubled }",
]


def evaluated(expressions, context="", repository=None):
    values = "".join(f"{expression}\n,\n" for expression in expressions)
    resource = f'resource "helm_release" "it" {{\nvalues = [\n{values}]\n}}\n'
    Path("main.tf").write_text(context + resource + 'data "x" "y" {}')
    root = RootFolder(".")
    files = Files(root, ".", repository or root.folder)
    [found] = Configuration(
        files, Inputs(["terraform.tfvars"][: bool(context)], {}, None, None)
    ).evaluate()
    return found.body.get("values").plain


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    require("tofu")
    (tmp_path / "repo").mkdir()
    monkeypatch.chdir(tmp_path / "repo")


@pytest.mark.parametrize("program", ["tofu", "terraform"])
def test_each_expression_has_the_programs_value(program, monkeypatch):
    if not (path := shutil.which(program)):
        pytest.skip(f"{program} is not installed")
    Path("bin").mkdir()
    Path("bin", program).symlink_to(path)
    monkeypatch.setenv("PATH", str(Path("bin").resolve()))
    Path("child").mkdir()
    Path("child/main.tf").write_text(
        'variable "pods" {}\noutput "doubled" { value = "${path.module}: ${2 * var.pods}" }'
    )
    Path("child/list.tftpl").write_text(
        "a:\n  %{~ for item in items ~}\n  - ${item}\n%{ endfor ~}\n"
    )
    Path("child/values.yaml").write_text("a: {b: [1, yes, '2']}\n")
    Path("terraform.tfvars").write_text("never_null = null\n")
    ours = evaluated(EXPRESSIONS, CONTEXT)

    listed = "".join(f"{expression}\n,\n" for expression in EXPRESSIONS)
    Path("main.tf").write_text(f'{CONTEXT}output "all" {{\nvalue = [\n{listed}]\n}}\n')
    for command in ("init", "apply -auto-approve", "output -json all"):
        environment = {"CHECKPOINT_DISABLE": "1", "HOME": "."}
        done = subprocess.run([path, *command.split()], capture_output=True, env=environment)
        assert done.returncode == 0, done.stderr.decode()
    theirs = json.loads(done.stdout)
    assert dict(zip(EXPRESSIONS, map(repr, normal(ours)), strict=True)) == dict(
        zip(EXPRESSIONS, map(repr, normal(theirs)), strict=True)
    )


def normal(data):
    return json.loads(json.dumps(data, sort_keys=True))


def test_what_is_unknown_spreads_no_further_than_it_must():
    cases = {
        "{ a = data.x.y.z, b = 2 }": {"a": UNKNOWN, "b": 2},
        '"arn:${data.x.y.z}"': f"arn:{UNKNOWN}",
        "yamlencode({ a = data.x.y.z, b = 2 })": f'"a": "{UNKNOWN}"\n"b": 2\n',
        'data.x.y.z == "prod" ? 3 : 1': UNKNOWN,
        "data.x.y.z ? { a = 1, b = 2 } : { a = 1, b = 3 }": {"a": 1, "b": UNKNOWN},
        "[data.x.y.z && false, data.x.y.z || false]": [False, UNKNOWN],
        "[try(data.x.y.z, 1), can(data.x.y.z), length(data.x.y.z)]": [UNKNOWN] * 3,
        "[merge({ a = 1 }, data.x.y.z), flatten([1, data.x.y.z])]": [UNKNOWN] * 2,
        "[coalesce(data.x.y.z, 1), coalesce(1, data.x.y.z)]": [UNKNOWN, 1],
        "[for n in [1] : n if data.x.y.z]": UNKNOWN,
        "{ (data.x.y.z) = 1 }": UNKNOWN,
        '[timestamp(), uuid(), terraform.workspace, provider::a::b("c")]': [UNKNOWN] * 4,
        'file("missing")': UNKNOWN,
        'sensitive({ pods = 3, word = "hunter2" })': {"pods": 3, "word": UNKNOWN},
    }
    assert dict(zip(cases, evaluated(cases), strict=True)) == cases


@pytest.mark.parametrize("mark", ["sensitive = true", 'sensitive = "true"', "ephemeral = true"])
def test_a_sensitive_variable_is_not_known(mark):
    Path("terraform.tfvars").write_text('word = "hunter2"')
    assert evaluated(["var.word"], f'variable "word" {{ {mark} }}\n') == [UNKNOWN]


def test_nothing_outside_the_repository_is_read(tmp_path, monkeypatch):
    (tmp_path / "outside.txt").write_text("private")
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("link.txt").symlink_to(tmp_path / "outside.txt")
    Path("up").symlink_to(tmp_path)
    Path("nested.tftpl").write_text('${file("../outside.txt")}')
    reads = [
        f'file("{tmp_path}/outside.txt")',
        'file("~/outside.txt")',
        'file("../outside.txt")',
        'core::file("../outside.txt")',
        'file("link.txt")',
        'try(file("up/outside.txt"), "")',
        'templatefile("../outside.txt", {})',
        'templatefile("nested.tftpl", {})',
        'templatestring(file("nested.tftpl"), {})',
    ]
    others = ['fileexists("../outside.txt")', 'fileset(".", "../*")', 'filemd5("../outside.txt")']
    assert evaluated([*reads, *others]) == [UNKNOWN] * (len(reads) + len(others))
    assert evaluated(reads, repository=str(tmp_path)) == ["private"] * len(reads)


def test_a_text_is_never_evaluated_again():
    text = '${file("main.tf")}'
    encoded = base64.b64encode(text.encode()).decode()
    assert evaluated([f'lower(base64decode("{encoded}"))']) == [text]


@pytest.mark.parametrize("broken", ['"open', "<<END\n", "[1 2]", "{ a }", '"%{ if true }"', "1 +"])
def test_a_syntax_error_has_its_line(broken):
    with pytest.raises(InputError, match=r"main\.tf:[34]:\d+: this is not valid HCL"):
        evaluated([broken])


def test_a_value_that_keeps_doubling_is_refused():
    doubled = "".join(f"v{n + 1} = [local.v{n}, local.v{n}]\n" for n in range(40))
    Path("terraform.tfvars").touch()
    with pytest.raises(InputError, match="a value is"):
        evaluated(["local.v40"], f"locals {{\nv0 = 1\n{doubled}}}\n")


def test_a_missing_temporary_folder_is_an_input_error(monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", "/nonexistent")
    with pytest.raises(InputError, match="cannot write to a temporary folder"):
        evaluated(['lower("A")'])
