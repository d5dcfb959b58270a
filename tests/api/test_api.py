"""The examples of the Python API and of a rule of your own, run as they stand."""

import inspect
import json
import re
import subprocess
import sys

import pytest

from reslint import api
from tests.fix.helpers import write
from tests.manifests import COMPLIANT, budget, deployment, dump
from tests.support import ROOT, require, reslint

PAGE = (ROOT / "docs/reference/api.md").read_text(encoding="utf-8")
GUIDE = (ROOT / "docs/guides/own-rules.md").read_text(encoding="utf-8")
LINTING, RULE, RULE_TEST, CEL_RULE = re.findall(r"```python\n(.*?)```", PAGE + GUIDE, re.S)
(PYPROJECT,) = re.findall(r"```toml\n(.*?)```", GUIDE, re.S)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The documented package, built and installed by pip."""
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    (source / "pyproject.toml").write_text(PYPROJECT)
    (source / "team_rules.py").write_text(RULE)
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--target", site, source], check=True
    )
    return site


def check(site, module, *args, stdin=""):
    (site / "team_rules.py").write_text(module)
    env = {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}
    return reslint(*args, env=env, cwd=site, stdin=stdin)


def test_linting_from_python():
    shown = subprocess.check_output([sys.executable, "-c", LINTING], cwd=ROOT, text=True)
    assert re.search(r"fixtures/shop.yaml:\d+:3 replicas-even web", shown)


def test_a_rule_from_another_package_runs_and_takes_options(installed, tmp_path):
    (tmp_path / "config.yaml").write_text(
        "rules: {short-grace-period: {seconds: 90, severity: error}}"
    )
    done = check(
        installed, RULE, COMPLIANT, "--config", tmp_path / "config.yaml", "--format", "json"
    )
    (finding,) = json.loads(done.stdout)["findings"]
    assert (done.returncode, finding["rule"], finding["hint"]) == (
        1,
        "short-grace-period",
        "Set it to 90.",
    )
    assert "in flight" in check(installed, RULE, "explain", "short-grace-period").stdout


def test_the_documented_test_passes(installed):
    (installed / "team_rules.py").write_text(RULE)
    (installed / "deployment.yaml").write_text(COMPLIANT.read_text())
    script = f"{RULE_TEST}\ntest_the_default_grace_period_is_too_short()"
    subprocess.run([sys.executable, "-B", "-c", script], cwd=installed, check=True)


@pytest.mark.parametrize("home", ["reslint.api", "reslint.rule"])
def test_a_rule_from_another_package_is_exported_as_cel(installed, home):
    module = CEL_RULE.replace("reslint.api", home)
    assert "endsWith(':latest')" in check(installed, module, "policy").stdout


def test_a_rule_that_returns_nothing_has_no_findings(installed):
    done = check(installed, CEL_RULE, COMPLIANT, "--select=pinned-image")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("module", "cause"),
    [
        (
            RULE.replace("else at.integer", "else at.integer\n    1 / 0"),
            "rule short-grace-period crashed",
        ),
        (
            RULE.replace('rule("short-grace-period"', 'rule("zone-spread"'),
            "both define zone-spread",
        ),
        ("import nowhere", "cannot load the rules of team_rules"),
    ],
)
def test_a_faulty_rule_exits_2(installed, module, cause):
    done = check(installed, module, COMPLIANT)
    assert done.returncode == 2 and cause in done.stderr and "Traceback" not in done.stderr


def test_one_rule_may_be_named_without_a_list():
    report = api.lint(ROOT / "fixtures/shop.yaml", select="replicas-even")
    assert [finding.rule for finding in report.findings] == ["replicas-even"]


def test_one_values_file_may_be_named_without_a_list(tmp_path):
    require("helm")
    write(tmp_path, {"prod.yaml": "replicaCount: 3"})
    report = api.lint(ROOT / "examples/web", values=tmp_path / "prod.yaml", select="replicas-even")
    assert [finding.rule for finding in report.findings] == ["replicas-even"]


def test_text_that_is_no_unicode_is_listed_as_an_error():
    assert api.lint(text="kind: \ud800").exit_status() == 2


def test_harm_to_another_release_is_reported_whatever_the_baseline(tmp_path, monkeypatch):
    second = budget()
    second["metadata"]["name"] = "second"
    config = "{baseline: known.json, targets: [{path: a}, {path: b}]}"
    write(tmp_path, {"a/web.yaml": dump(deployment(), budget()), "b/pdb.yaml": dump(second)})
    write(tmp_path, {".reslint.yaml": config, "known.json": "not read"})
    monkeypatch.chdir(tmp_path)
    assert [finding.rule for finding in api.lint("b").findings] == ["pdb-blocks-drain"]


@pytest.mark.parametrize(
    "call",
    [
        lambda: api.lint([COMPLIANT]),
        lambda: api.lint(COMPLIANT, config={"rules": {}}),
        lambda: api.lint(COMPLIANT, kube_version=1.3),
        lambda: api.lint(COMPLIANT).exit_status("warn"),
    ],
)
def test_a_bad_option_raises_the_documented_error(call):
    with pytest.raises(api.InputError):
        call()


def test_every_exported_class_and_function_has_a_docstring():
    exported = (getattr(api, name) for name in api.__all__)
    defined = [value for value in exported if inspect.isclass(value) or inspect.isfunction(value)]
    # A NamedTuple without one gets its signature instead.
    lacking = [
        d.__name__ for d in defined if (d.__doc__ or "(").startswith(("(", f"{d.__name__}("))
    ]
    assert lacking == []


def test_importing_the_api_loads_nothing_that_a_run_may_not_need():
    script = "import sys, reslint.api; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    layers = {name.split(".")[1] for name in loaded if name.startswith("reslint.")}
    assert "rule" in layers and layers.isdisjoint({"validate", "live", "policy", "fix", "report"})


ANY_EDIT = """
from reslint.api import Edit, Finding, rule

@rule("my-edit")
def check(workload):
    at = {at}
    if at.value != ["x"]:
        yield Finding("it is wrong", at, fix=[Edit("{operation}", at, ["x"])])
"""


def fixed_by(site, at, operation, *args):
    module = ANY_EDIT.format(at=at, operation=operation)
    options = "--select=my-edit", "--format=json", *args
    done = check(site, module, "fix", "-", *options, stdin=COMPLIANT.read_text())
    return json.loads(done.stdout)


@pytest.mark.parametrize("key", ["command", "args"])
def test_a_fix_to_what_the_pods_run_is_unsafe(installed, key):
    at = f"workload.pod.containers[0].at[{key!r}]"
    default = fixed_by(installed, at, "set")
    assert not default["files"] and key in default["declined"][0]["premise"]
    assert [f["rule"] for f in fixed_by(installed, at, "set", "--unsafe")["fixed"]] == ["my-edit"]


def test_the_documented_fix_is_safe(installed):
    options = "-", "--select=short-grace-period"
    done = check(installed, RULE, "fix", *options, stdin=COMPLIANT.read_text())
    assert "+      terminationGracePeriodSeconds: 60" in done.stdout


def test_an_unknown_operation_removes_nothing(installed):
    result = fixed_by(installed, "workload.pod.fields.tolerations", "replace", "--unsafe")
    assert not result["files"] and "use set, append or remove" in result["declined"][0]["reason"]


def test_the_policy_names_the_kinds_that_a_rule_on_any_object_is_enforced_on(installed):
    module = CEL_RULE.replace("admission=", "scope=Scope.OBJECT, admission=")
    module = module.replace("Validation, rule", "Scope, Validation, rule")
    policies = check(installed, module, "policy", "--select=pinned-image").stdout
    assert "Deployments and StatefulSets only" in " ".join(policies.replace("#", "").split())


def test_debugging_shows_where_a_rule_crashed(installed, monkeypatch):
    monkeypatch.setenv("RESLINT_DEBUG", "1")
    module = RULE.replace("else at.integer", "else at.integer\n    at.nothing")
    assert "no attribute 'nothing'" in check(installed, module, COMPLIANT).stderr
