"""The real git, in the working folder unless another is named."""

import subprocess
from pathlib import Path

_SETTINGS = ("user.name=Test", "user.email=test@git.example", "commit.gpgsign=false")


def git(*arguments, cwd="."):
    settings = (word for setting in _SETTINGS for word in ("-c", setting))
    command = ["git", *settings, *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True)
    return done.stdout.strip()


def commit(folder=".", files=None):
    """Write these files and commit everything, in a new repository if need be. Returns the id."""
    folder = Path(folder)
    if not (folder / ".git").exists():
        git("init", "--quiet", "--initial-branch=main", folder)
    for name, text in (files or {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    git("add", "--all", cwd=folder)
    git("commit", "--quiet", "--no-verify", "--allow-empty", "--message", "Change", cwd=folder)
    return git("rev-parse", "HEAD", cwd=folder)
