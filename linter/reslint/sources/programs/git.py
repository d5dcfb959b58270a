"""What git knows of the files, and an earlier commit in a scratch folder. It is only read."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from reslint.errors import InputError
from reslint.read.paths import is_within, repository_root


class Checkout(NamedTuple):
    #: The top of the work tree, and that of the copy.
    root: str
    copy: str

    def holds(self, path: str) -> bool:
        return is_within(os.path.realpath(path), self.root)

    def place_of(self, path: str) -> str:
        """Where a path of the work tree is in the copy."""
        return os.path.join(self.copy, os.path.relpath(os.path.realpath(path), self.root))

    def lend(self, paths: Iterable[str]) -> None:
        """Let the copy use these files or folders of the work tree, where it has none."""
        for path in paths:
            if not os.path.exists(path) or not self.holds(path):
                continue
            place = self.place_of(path)
            # A link in the old commit must not lead our writing out of the copy.
            if os.path.lexists(place) or not os.path.realpath(place).startswith(self.copy + os.sep):
                continue
            os.makedirs(os.path.dirname(place), exist_ok=True)
            if os.path.isdir(path):
                shutil.copytree(path, place, symlinks=True)
            else:
                shutil.copyfile(path, place)

    def as_seen_from_copy(self, path: str) -> str:
        """The same path, for when the working folder is its own counterpart in the copy."""
        return (
            os.path.relpath(os.path.realpath(path)) if self.holds(path) else os.path.abspath(path)
        )

    def is_ignored(self, path: str) -> bool:
        real = os.path.realpath(path)
        return self.holds(path) and _git("check-ignore", "--quiet", "--", real).returncode == 0


@contextmanager
def checkout(ref: str) -> Iterator[Checkout]:
    root = os.path.realpath(_required("rev-parse", "--show-toplevel").rstrip("\n"))
    commit = _commit(ref)
    with tempfile.TemporaryDirectory(prefix="reslint-base-") as scratch:
        found = Checkout(root, os.path.join(os.path.realpath(scratch), "tree"))
        os.makedirs(os.path.join(found.copy, ".git"))  # marks the top, from which names lead
        index = os.path.join(scratch, "index")
        whole = ("-C", root, "-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false")
        _required(*whole, "read-tree", commit, index=index)
        _required(*whole, "checkout-index", "--all", f"--prefix={found.copy}/", index=index)
        for line in _required("-C", root, "ls-files", "--stage", "-z", index=index).split("\0"):
            if line.startswith("160000"):  # A submodule: today's content stands in for it.
                submodule = os.path.join(root, line.partition("\t")[2])
                if os.path.isdir(place := found.place_of(submodule)) and not os.listdir(place):
                    os.rmdir(place)
                    found.lend([submodule])
        yield found


def is_tracked(path: str) -> bool:
    """In a repository that git cannot read, every file is taken to be."""
    path = os.path.join(os.path.realpath(os.path.dirname(path) or "."), os.path.basename(path))
    if not os.path.lexists(path) or not (root := repository_root(path)):
        return False
    return _ask(root, "--literal-pathspecs", "ls-files", "--", path) != ""


def untracked(folder: str, *, ignored: bool) -> set[str]:
    """The real paths below a folder that git does not track: the ignored ones, or the others."""
    folder = os.path.realpath(folder)
    if not (root := repository_root(folder)):
        return set()
    which = ["--ignored", "--directory"] if ignored else []
    command = ["--literal-pathspecs", "ls-files", "-z", "--others", "--exclude-standard", *which]
    names = (_ask(root, *command, "--", folder) or "").split("\0")
    return {os.path.join(root, name.rstrip("/")) for name in names if name}


def remotes(root: str) -> list[str]:
    """The addresses that a repository is fetched from."""
    lines = (_ask(root, "config", "--get-regexp", r"^remote\..*\.url$") or "").splitlines()
    return [line.partition(" ")[2] for line in lines]


def _ask(root: str, *arguments: str) -> str | None:
    """None if git is missing, or fails."""
    with suppress(InputError):
        if (done := _git("-C", root, *arguments)).returncode == 0:
            return done.stdout
    return None


def _commit(ref: str) -> str:
    found = _git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    if found.returncode == 0:
        return found.stdout.strip()
    branch = ref.removeprefix("origin/")
    is_shallow = _git("rev-parse", "--is-shallow-repository").stdout.strip() == "true"
    if not is_shallow:
        raise InputError(f"--base: git knows no commit {ref}; check the name, or run git fetch")
    if "~" in ref or "^" in ref:
        fetch = "git fetch --unshallow"
    elif len(ref) >= 40:
        fetch = f"git fetch --depth=1 origin {ref}"
    else:
        fetch = f"git fetch --depth=1 origin {branch}:refs/remotes/origin/{branch}"
        fetch += "" if ref != branch else f", then use --base origin/{branch}"
    raise InputError(
        f"--base: {ref} is not in this shallow clone; run {fetch}"
        " (or clone with GIT_DEPTH: 0 on GitLab, fetch-depth: 0 on GitHub)"
    )


def _required(*arguments: str, index: str | None = None) -> str:
    done = _git(*arguments, index=index)
    if done.returncode:
        raise InputError(f"--base: git failed: {done.stderr.strip()}")
    return done.stdout


def _git(*arguments: str, index: str | None = None) -> subprocess.CompletedProcess[str]:
    environment = (
        os.environ | {"GIT_LFS_SKIP_SMUDGE": "1"} | ({"GIT_INDEX_FILE": index} if index else {})
    )
    try:
        return subprocess.run(
            ["git", *arguments],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            check=False,
        )
    except FileNotFoundError:
        raise InputError("--base needs git, which is not on PATH") from None
