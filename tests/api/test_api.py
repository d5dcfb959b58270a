"""The examples of the Python API and of a rule of your own, run as they stand."""

import inspect
import json
import re
import subprocess
import sys

import pytest

from reslint import api
from tests.manifests import COMPLIANT
from tests.support import ROOT, reslint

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


def check(site, module, *args):
    (site / "team_rules.py").write_text(module)
    env = {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}
    return reslint(*args, env=env, cwd=site)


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


@pytest.mark.parametrize(
    "call",
    [
        lambda: api.lint([COMPLIANT]),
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
    # A NamedTuple or a dataclass without one gets its signature instead.
    lacking = [
        d.__name__ for d in defined if (d.__doc__ or "(").startswith(("(", f"{d.__name__}("))
    ]
    assert lacking == []


def test_importing_the_api_loads_nothing_that_a_run_may_not_need():
    script = "import sys, reslint.api; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    layers = {name.split(".")[1] for name in loaded if name.startswith("reslint.")}
    assert "rule" in layers and layers.isdisjoint({"validate", "live", "policy", "fix", "report"})
