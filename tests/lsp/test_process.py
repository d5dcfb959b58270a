"""The command itself, and Neovim as its client with the set-up of the guide."""

import json
import os
import re
import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner

from reslint.cli.group import cli
from tests.lsp.samples import BUDGET, WEB, line_of
from tests.support import ROOT, require

_SESSION = """
local seen = {}
local function wait_for(test)
  assert(vim.wait(60000, test, 10), vim.inspect(vim.diagnostic.get()))
end
local function type_over(line, text)
  vim.api.nvim_buf_set_lines(0, line, line + 1, true, { text })
end
local function low()
  return vim.iter(vim.diagnostic.get(0)):find(function(own) return own.code == 'replicas-min' end)
end

vim.cmd.edit('web.yaml')
wait_for(function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end)
type_over(LINE, '  replicas: [')
wait_for(function() return #vim.diagnostic.get(0) == 1 end)
type_over(LINE, '  replicas: 1 # 🙂')
wait_for(low)
seen.range = { low().lnum, low().col, low().end_col }

vim.api.nvim_win_set_cursor(0, { LINE + 1, 2 })
vim.ui.select = function(actions, _, choose)
  seen.title = actions[#actions].action.title
  choose(actions[#actions])
end
vim.lsp.buf.code_action()
wait_for(function() return #vim.diagnostic.get(0) == 0 end)
seen.text = table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), '\\n')

vim.lsp.buf.hover()
wait_for(function() return vim.b.lsp_floating_preview ~= nil end)
seen.hover = vim.fn.getbufoneline(vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview), 1)
io.stdout:write(vim.json.encode(seen))
"""


def test_neovim_shows_fixes_and_hovers(tmp_path):
    require("nvim")
    guide = (ROOT / "docs/guides/editors.md").read_text()
    (tmp_path / "init.lua").write_text(re.search(r"```lua\n(.*?)```", guide, re.DOTALL)[1])
    line = line_of(WEB, "replicas: 4")
    (tmp_path / "session.lua").write_text(_SESSION.replace("LINE", str(line)), "utf-8")
    (folder := tmp_path / "my shop").mkdir()
    (folder / "web.yaml").write_text(WEB, newline="\r\n")
    (folder / "budget.yaml").write_text(BUDGET)
    path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    homes = {f"XDG_{name}_HOME": str(tmp_path / name) for name in ("CONFIG", "STATE")}
    ran = subprocess.run(
        ["nvim", "--headless", "-n", "-i", "NONE", "-u", "../init.lua", "-l", "../session.lua"],
        cwd=folder,
        env=os.environ | homes | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=300,
    )
    assert ran.returncode == 0, ran.stderr
    seen = json.loads(ran.stdout)
    assert seen["range"] == [line, 2, len("  replicas: 1 # 🙂".encode())]
    assert "safe only if" in seen["title"]
    assert re.search(r"replicas: [2-9] +# 🙂\n", seen["text"])
    assert "\r" not in seen["text"]
    assert "survives" in seen["hover"]
    assert (folder / "web.yaml").read_text() == WEB


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_during_a_render_leaves_no_unsaved_text_behind(tmp_path, number):
    (scratch := tmp_path / "scratch").mkdir()
    (chart := tmp_path / "chart").mkdir()
    (chart / "Chart.yaml").write_text("apiVersion: v2\nname: web\nversion: 1.0.0\n")
    # It stands for a Helm that is slow, and tells when it has started.
    os.mkfifo(started := tmp_path / "started")
    (helm := tmp_path / "helm").write_text(f"#!/bin/sh\necho > '{started}'\nexec sleep 600\n")
    helm.chmod(0o700)
    document = {"uri": (chart / "values.yaml").as_uri(), "languageId": "yaml", "version": 1}
    messages = [
        {"id": 1, "method": "initialize", "params": {"processId": None, "capabilities": {}}},
        {"method": "textDocument/didOpen", "params": {"textDocument": document | {"text": "a: b"}}},
    ]
    with subprocess.Popen(
        [sys.executable, "-m", "reslint", "lsp", "--stdio", "--no-cache"],
        env=os.environ | {"HELM_BIN": str(helm), "TMPDIR": str(scratch)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # a background job ignores some
    ) as server:
        for message in messages:
            body = json.dumps(message | {"jsonrpc": "2.0"}).encode()
            server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        server.stdin.flush()
        started.read_text()
        server.send_signal(number)
        server.stdin.close()
        server.wait(60)
        assert re.fullmatch(rb"Content-Length: .*\r\n.*\r\n\r\n\{.*\}", server.stdout.read())
    assert not list(scratch.iterdir())


def test_without_pygls_it_says_how_to_get_that(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygls", None)
    result = CliRunner().invoke(cli, ["lsp"])
    assert (result.exit_code, result.stdout) == (2, "")
    assert "-m pip install 'pygls" in result.stderr
