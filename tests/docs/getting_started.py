"""Runs docs/getting-started.md. `python -m tests.docs.getting_started` renews its output."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.support import ROOT

PAGE = ROOT / "docs/getting-started.md"


def replay(text, scratch):
    """Return the page with each command's real output, and the exit status of each.

    A YAML block whose first line is `# FILE` is saved as that file.
    """
    folder, statuses = shutil.copytree(ROOT / "examples", scratch / "examples"), []
    subprocess.run(["git", "init", "-q", scratch], check=True)  # Names lead from the clone's top.
    env = {**os.environ, "NO_COLOR": "1", "PYTHONUTF8": "1"}

    def run(block):
        if block["language"] == "yaml":
            (folder / block["first"]).write_text(block["rest"], encoding="utf-8")
            return block[0]
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        done = subprocess.run(block["first"].split(), cwd=folder, env=env, **output)
        statuses.append(done.returncode)
        return f"```console\n$ {block['first']}\n{done.stdout}```"

    blocks = r"```(?P<language>console|yaml)\n[$#] (?P<first>[^\n]*)\n(?P<rest>.*?)```"
    return re.sub(blocks, run, text, flags=re.S), statuses


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        PAGE.write_text(replay(PAGE.read_text("utf-8"), Path(temporary))[0], "utf-8")
