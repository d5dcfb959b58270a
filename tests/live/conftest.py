import json
from types import SimpleNamespace

import jsonschema
import pytest
from click.testing import CliRunner

import reslint_schemas
from reslint.cli.group import cli
from tests.live.objects import nodes

REPORT = jsonschema.Draft202012Validator(reslint_schemas.load("report.schema"))


@pytest.fixture
def verify(tmp_path, monkeypatch):
    """Pipes objects into `reslint verify`; `files` are written as JSON beside it."""
    monkeypatch.chdir(tmp_path)

    def run(objects, *args, files=None):
        for name, content in (files or {}).items():
            (tmp_path / name).write_text(json.dumps(content, indent=1))
        listing = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
        report = tmp_path / "report.out"
        report.unlink(missing_ok=True)
        command = ["verify", "--output", f"json={report}", *args]
        result = CliRunner().invoke(cli, command, input=listing, catch_exceptions=False)
        data = {"findings": []}
        if report.exists():
            REPORT.validate(data := json.loads(report.read_text()))
        return SimpleNamespace(
            status=result.exit_code,
            text=result.output,
            data=data,
            errors={found["rule"] for found in data["findings"] if found["severity"] == "error"},
            warnings={
                found["rule"] for found in data["findings"] if found["severity"] == "warning"
            },
            votes=[(votes["gathered"], votes["expected"]) for votes in data.get("quorums", ())],
        )

    return run


@pytest.fixture
def drain(verify):
    def run(*objects, cluster=None):
        done = verify([*(cluster or nodes()), *objects], "--without", "a1")
        assert done.data["drain"]["safe"] == (done.status == 0)
        return done

    return run
