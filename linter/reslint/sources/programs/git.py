"""What git knows of the files, and an earlier commit in a scratch folder. It is only read."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from reslint.errors import InputError
from reslint.read.paths import is_within, repository_root
from reslint.read.root import RootFolder
from reslint.sources.programs.process import NotStartedError, ProgramError, run

#: The variables by which git tells a hook which repository, and which index, it is run for.
_OF_ONE_REPOSITORY = (
    *("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"),
)


class Checkout(NamedTuple):
    """An earlier commit of a work tree, copied to a scratch folder."""

    #: What the relative paths that it is asked about lead from.
    root: RootFolder
    #: The top of the work tree, and that of the copy.
    top: str
    copy: str

    def holds(self, path: str) -> bool:
        return is_within(self.root.realpath(path), self.top)

    def place_of(self, path: str) -> str:
        """Where a path of the work tree is in the copy."""
        return os.path.join(self.copy, os.path.relpath(self.root.realpath(path), self.top))

    def copied_root(self) -> RootFolder:
        """The root's counterpart in the copy, which is made if the commit has no such folder."""
        os.makedirs(folder := self.place_of("."), exist_ok=True)
        return RootFolder(folder)

    def lend(self, paths: Iterable[str]) -> None:
        """Let the copy use these files or folders of the work tree, where it has none."""
        for path in map(self.root.join, paths):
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
        """The same path, from `copied_root`. It keeps a link that the copy has too."""
        root, spelt = self.root, self.root.relpath(path)
        if os.path.realpath(os.path.join(self.place_of("."), spelt)) == self.place_of(path):
            return spelt
        return root.relpath(root.realpath(path)) if self.holds(path) else root.abspath(path)

    def is_ignored(self, path: str) -> bool:
        real = self.root.realpath(path)
        return self.holds(path) and bool(ask_git(self.top, "check-ignore", "--", real))


@contextmanager
def checkout(ref: str, root: RootFolder) -> Iterator[Checkout]:
    top = os.path.realpath(_required(root.folder, "rev-parse", "--show-toplevel").rstrip("\n"))
    commit = _commit(top, ref)
    with tempfile.TemporaryDirectory(prefix="reslint-base-") as scratch:
        found = Checkout(root, top, os.path.join(os.path.realpath(scratch), "tree"))
        os.makedirs(os.path.join(found.copy, ".git"))  # marks the top, from which names lead
        index = os.path.join(scratch, "index")
        whole = ("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false")
        _required(top, *whole, "read-tree", commit, index=index)
        _required(top, *whole, "checkout-index", "--all", f"--prefix={found.copy}/", index=index)
        for line in _required(top, "ls-files", "--stage", "-z", index=index).split("\0"):
            if line.startswith("160000"):  # A submodule: today's content stands in for it.
                submodule = os.path.join(top, line.partition("\t")[2])
                if os.path.isdir(place := found.place_of(submodule)) and not os.listdir(place):
                    os.rmdir(place)
                    found.lend([submodule])
        yield found


def is_tracked(path: str) -> bool:
    """In a repository that git cannot read, every file is taken to be."""
    path = os.path.join(os.path.realpath(os.path.dirname(path) or "."), os.path.basename(path))
    if not os.path.lexists(path) or not (root := repository_root(path)):
        return False
    return ask_git(root, "--literal-pathspecs", "ls-files", "--", path) != b""


def untracked(folder: str, *, ignored: bool) -> set[str]:
    """The real paths below a folder that git does not track: the ignored ones, or the others."""
    folder = os.path.realpath(folder)
    if not (root := repository_root(folder)):
        return set()
    which = ["--ignored", "--directory"] if ignored else []
    command = ["--literal-pathspecs", "ls-files", "-z", "--others", "--exclude-standard", *which]
    names = names_in(ask_git(root, *command, "--", folder))
    return {os.path.join(root, name.rstrip("/")) for name in names}


def tracked_in(root: RootFolder, folders: Sequence[str]) -> list[str]:
    """The files that git tracks in these folders, each spelt as its folder is."""
    top = os.path.commonpath([os.path.dirname(folder) for folder in folders]) or "."
    inner = (root.relpath(folder, top) for folder in folders)
    names = names_in(ask_git(root.join(top), "--literal-pathspecs", "ls-files", "-z", "--", *inner))
    return [os.path.normpath(os.path.join(top, name)) for name in names]


def remotes(root: str) -> list[str]:
    """The addresses that a repository is fetched from."""
    settings = names_in(ask_git(root, "config", "-z", "--get-regexp", r"^remote\..*\.url$"))
    return [setting.partition("\n")[2] for setting in settings]


def ask_git(folder: str, *arguments: str) -> bytes | None:
    """What git prints in a folder; None if it is missing or fails. A timeout is an InputError."""
    with suppress(NotStartedError, ProgramError):
        return run(["git", *arguments], folder=folder, environment=_environment(folder))
    return None


def names_in(listing: bytes | None) -> list[str]:
    """The entries of what git prints with `-z`."""
    return [os.fsdecode(name) for name in (listing or b"").split(b"\0") if name]


def _commit(root: str, ref: str) -> str:
    if commit := ask_git(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}"):
        return commit.decode().strip()
    branch = ref.removeprefix("origin/")
    if _required(root, "rev-parse", "--is-shallow-repository").strip() != "true":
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


def _required(folder: str, *arguments: str, index: str | None = None) -> str:
    """What git prints for `--base`, which cannot do without it."""
    environment = _environment(folder) | ({"GIT_INDEX_FILE": index} if index else {})
    try:
        return os.fsdecode(run(["git", *arguments], folder=folder, environment=environment))
    except NotStartedError as error:
        raise InputError(f"--base needs git on PATH; {error.message}") from None
    except ProgramError as error:
        raise InputError(f"--base: git failed: {error.message}") from None


def _environment(folder: str) -> dict[str, str]:
    """A hook's variables hold for the repository that we were started in, and for no other.

    There they must be kept: `git commit -a` stages into an index of its own.
    """
    environment = os.environ | {"GIT_LFS_SKIP_SMUDGE": "1"}
    if environment.keys().isdisjoint(_OF_ONE_REPOSITORY):
        return environment
    root = repository_root(".")
    if root != repository_root(os.path.realpath(folder)):
        return {name: text for name, text in environment.items() if name not in _OF_ONE_REPOSITORY}
    if "GIT_DIR" in environment:
        # With GIT_DIR alone, git takes whichever folder it runs in for the top of the work tree.
        for name in ("GIT_DIR", "GIT_WORK_TREE"):
            environment[name] = os.path.abspath(environment.get(name, root or "."))
    return environment
