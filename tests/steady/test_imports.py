"""Start-up is most of a small run, so it loads nothing for a subject that its input lacks."""

import subprocess
import sys

from tests.manifests import COMPLIANT

CONFIG = """
profile: scaleway-multi-az
rules: {priority-class: warning}
"""
SCRIPT = """
import sys
from reslint.cli import _run
status = _run()
print(status or 0, *sys.modules, file=sys.stderr)
"""
UNNEEDED = (
    *("jsonschema", "referencing", "jinja2", "pygls", "importlib.metadata"),
    *("dataclasses", "hashlib", "typing_extensions"),
    *("subprocess", "tempfile", "concurrent", "urllib.request"),
    *("reslint.fix", "reslint.live", "reslint.policy", "reslint.forge", "reslint.lsp"),
    *("reslint.project.history", "reslint.report.html", "reslint.sources.cache"),
    *("reslint.read.parse.lines", "reslint.model.kube.limit_range"),
    *("reslint.model.workloads.tasks", "reslint.simulate.inputs.volume_"),
    *("reslint.simulate.cluster.zone_slots", "reslint_rules.live"),
)


def test_one_application_with_a_config(tmp_path):
    (tmp_path / ".reslint.yaml").write_text(CONFIG)
    command = [sys.executable, "-c", SCRIPT, "check", COMPLIANT]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    status, *modules = done.stderr.split()
    assert status == "0" and "reslint.config.schema" in modules
    assert [name for name in modules if name.startswith(UNNEEDED)] == []


def test_a_baseline_loads_nothing_that_only_a_base_revision_needs(tmp_path):
    (tmp_path / ".reslint.yaml").write_text(f"{CONFIG}baseline: accepted.json\n")
    command = [sys.executable, "-c", SCRIPT, "check", COMPLIANT]
    for options in (["--write-baseline", "accepted.json"], []):
        done = subprocess.run(
            [*command, *options], cwd=tmp_path, capture_output=True, text=True, check=True
        )
    status, *modules = done.stderr.split()
    unneeded = ("reslint.project.history.base_revision", "reslint.sources.changed", "difflib")
    assert status == "0" and "reslint.project.history.accepted" in modules
    assert [name for name in modules if name.startswith(unneeded)] == []
