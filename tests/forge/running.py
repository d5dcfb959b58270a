"""Runs `reslint comment` in this process, where waits can be recorded rather than sat out."""

import json
from unittest.mock import patch

from click.testing import CliRunner

from reslint.cli.group import cli
from reslint.report.json_report import as_data
from tests.forge.servers import TOKEN
from tests.formats.reports import report_of


def comment(env, *findings, errors=(), args=(), content=None, while_waiting=None):
    if content is None:
        content = json.dumps(as_data(report_of(list(findings), list(errors))))
    with patch("reslint.forge.client.time.sleep", side_effect=while_waiting) as sleep:
        result = CliRunner().invoke(
            cli, ["comment", "-", *args], input=content, env=env, catch_exceptions=False
        )
    result.waits = [call.args[0] for call in sleep.call_args_list]
    assert TOKEN not in result.output
    return result
