"""Runs `reslint fix` in this process, and the manifests that its tests start from."""

import json
import os
from contextlib import contextmanager

import yaml
from click.testing import CliRunner

from reslint.cli.group import cli

SIZES = ("--cpu", "100m", "--memory", "128Mi", "--priority-class", "high")
#: All that only the user can say.
GIVEN = (*SIZES, "--unsafe")
WEB = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 4
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: app
          image: web:1
"""


@contextmanager
def inside(folder):
    earlier = os.getcwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(earlier)


def run(folder, *args, stdin=None):
    with inside(folder):
        return CliRunner().invoke(cli, list(map(str, args)), input=stdin, catch_exceptions=False)


def fix(folder, *args):
    """The JSON report, with the exit status in it."""
    result = run(folder, "fix", *args, "--format", "json")
    assert result.stdout, result.stderr
    return json.loads(result.stdout) | {"status": result.exit_code}


def errors(folder, *args):
    report = json.loads(run(folder, "check", *args, "--format", "json").stdout)
    assert report["errors"] == []
    return [finding for finding in report["findings"] if finding["severity"] == "error"]


def rules(findings):
    return {finding["rule"] for finding in findings}


def reasons(report):
    return {finding["rule"]: finding["reason"] for finding in report["declined"]}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def objects(text):
    return {(obj["kind"], obj["metadata"]["name"]): obj for obj in yaml.safe_load_all(text) if obj}
