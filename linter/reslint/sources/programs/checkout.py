"""An earlier commit's own tree, in a scratch folder. The repository is only read."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import PurePath

from msgspec import Struct, field

from reslint.errors import InputError
from reslint.read.paths import is_within
from reslint.read.root import RootFolder
from reslint.sources.programs.git import ask_git, git_environment, git_line, names_in, remotes
from reslint.sources.programs.git_changes import merged_commits
from reslint.sources.programs.process import NotStartedError, ProgramError, in_background, run

_LINK, _SUBMODULE = "120000", "160000"


class Checkout(Struct, dict=True):
    """An earlier commit of a work tree, copied to a scratch folder."""

    #: What the relative paths that it is asked about lead from.
    root: RootFolder
    #: The top of the work tree.
    top: str
    #: Stands for the top of the file system, so that a config above the work tree has a place.
    scratch: str
    commit: str
    #: False if git cannot tell where HEAD forked from the ref, so that `commit` is the ref's own.
    is_merge_base: bool
    #: By their real path, the submodules whose commit this clone lacks, with that commit.
    absent_submodules: dict[str, str] = field(default_factory=dict)

    @property
    def copy(self) -> str:
        """The top of the copy."""
        return self._mirrored(self.top)

    def holds(self, path: str) -> bool:
        return is_within(self.root.realpath(path), self.top)

    def overlaps(self, path: str) -> bool:
        """Whether a path is in the work tree, or a folder above it."""
        return self._entered(path) is not None or is_within(self.top, self.root.realpath(path))

    def place_of(self, path: str) -> str:
        """Where a path of the work tree is in the copy. The commit's links count, not today's."""
        entered = self._entered(path)
        if entered and os.path.lexists(place := self._mirrored(entered)):
            return place
        return self._mirrored(self.root.realpath(path))

    def copied_root(self) -> RootFolder:
        """The root's counterpart in the copy, which is made if the commit has no such folder."""
        os.makedirs(folder := self.place_of("."), exist_ok=True)
        return RootFolder(folder, self.as_seen_from_copy, self.root.renders)

    def as_seen_from_copy(self, path: str) -> str:
        """The same path, from `copied_root`."""
        if not self.overlaps(path):
            return self.root.abspath(path)
        return os.path.relpath(self.place_of(path), os.path.realpath(self.place_of(".")))

    def lend(self, paths: Iterable[str]) -> None:
        """Let the copy use these files or folders of the work tree, where it has none."""
        for path in map(self.root.join, paths):
            if os.path.exists(path) and self.holds(path):
                self._copy_once(path, self.place_of(path))

    def config_at(self, path: str) -> str:
        """Return a config's path from `copied_root`. One that the commit lacks is put there.

        It stays in its own folder even if it is a link, since its paths lead from there.
        """
        place = os.path.join(self.place_of(os.path.dirname(path)), os.path.basename(path))
        earlier = self.place_of(path)
        self._copy_once(earlier if os.path.exists(earlier) else self.root.join(path), place)
        return os.path.relpath(place, self.copied_root().folder)

    def is_ignored(self, path: str) -> bool:
        real = self.root.realpath(path)
        is_untracked = self.holds(path) and real not in self._tracked
        return is_untracked and bool(ask_git(self.top, "check-ignore", "--", real))

    @cached_property
    def _tracked(self) -> set[str]:
        """With their folders. Git ignores none of them, and need not be asked about each."""
        found: set[str] = set()
        for name in names_in(ask_git(self.top, "ls-files", "-z")):
            while name and name not in found:
                found.add(name)
                name = name.rpartition("/")[0]
        return {os.path.join(self.top, name) for name in found}

    def has_changed(self, path: str) -> bool:
        """Whether a real path of the work tree differs from the commit."""
        diff = ("--literal-pathspecs", "diff", "--name-only", self.commit, "--", path)
        return bool(ask_git(self.top, *diff))

    def unpack(self, folder: str, git_folder: str, commit: str) -> None:
        """Copy a commit of the repository or submodule whose work tree is `folder`.

        The copy gets an index and the remotes, as discovery asks git for both.
        """
        place = self._mirrored(folder)
        # Marked first, so that a hook's GIT_DIR is not taken to hold for it.
        os.makedirs(os.path.join(place, ".git"), exist_ok=True)
        _git(place, "init", "--template=", f"--object-format=sha{1 if len(commit) == 40 else 256}")
        for number, url in enumerate(remotes(folder)):
            _git(place, "config", "--file=.git/config", f"remote.r{number}.url", url)
        whole = ("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false")
        git = partial(
            _git,
            place,
            *(f"--git-dir={git_folder}", f"--work-tree={place}", "-c", "core.fsmonitor=false"),
            *whole,
            index=os.path.join(place, ".git", "index"),
        )
        git("read-tree", "--no-recurse-submodules", commit)
        git("checkout-index", "--all")
        for entry in git("ls-files", "--stage", "-z").split("\0"):
            if entry.startswith((_LINK, _SUBMODULE)):
                details, _, name = entry.partition("\t")
                mode, pinned, _ = details.split()
                if mode == _LINK:
                    self._redirect_link(os.path.join(folder, name))
                else:
                    self._unpack_submodule(folder, git_folder, name, pinned)

    def _unpack_submodule(self, parent: str, parents_git: str, name: str, commit: str) -> None:
        folder = os.path.join(parent, name)
        is_present = os.path.lexists(os.path.join(folder, ".git"))
        stores = [git_line(folder, "rev-parse", "--absolute-git-dir")] if is_present else []
        # One that has been moved or removed since is still kept by its parent.
        place = self._mirrored(parent)
        paths = ("config", "-z", "--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$")
        for key, _, path in (entry.partition("\n") for entry in names_in(ask_git(place, *paths))):
            if path == name:
                module = key.removeprefix("submodule.").removesuffix(".path")
                stores.append(os.path.join(parents_git, "modules", module))
        for store in filter(None, stores):
            probe = (f"--git-dir={store}", f"--work-tree={place}", "cat-file", "-t", commit)
            if ask_git(place, *probe):
                return self.unpack(folder, store, commit)
        if is_present:
            self.absent_submodules[folder] = commit
        return None

    def _redirect_link(self, path: str) -> None:
        """A link that is absolute, or leaves the work tree, would lead elsewhere in the copy."""
        if not os.path.islink(place := self._mirrored(path)):
            return
        written = os.readlink(place)
        end = os.path.normpath(os.path.join(os.path.dirname(path), written))
        if os.path.isabs(written) or not is_within(end, self.top):
            entered = self._entered(end)
            os.remove(place)
            os.symlink(self._mirrored(entered) if entered else end, place)

    def _entered(self, path: str) -> str | None:
        """The absolute path, with links followed only until it is in the work tree."""
        steps = PurePath(self.root.abspath(path)).parts
        for taken in range(1, len(steps) + 1):
            if is_within(real := os.path.realpath(os.path.join(*steps[:taken])), self.top):
                return os.path.join(real, *steps[taken:])
        return None

    def _mirrored(self, absolute: str) -> str:
        return os.path.join(self.scratch, *PurePath(absolute).parts[1:])

    def _copy_once(self, source: str, place: str) -> None:
        # A link in the old commit must not lead our writing out of the copy.
        if os.path.lexists(place) or not is_within(os.path.realpath(place), self.scratch):
            return
        os.makedirs(os.path.dirname(place), exist_ok=True)
        if os.path.isdir(source):
            shutil.copytree(source, place, symlinks=True)
        else:
            shutil.copyfile(source, place)


@contextmanager
def checkout(ref: str, root: RootFolder) -> Iterator[Callable[[], Checkout]]:
    """Start to copy the last commit that the work tree shares with `ref`.

    Yields what waits for the copy, and raises InputError if there is none.
    """
    with (
        tempfile.TemporaryDirectory(prefix="reslint-base-") as scratch,
        in_background(partial(_copy, ref, root, os.path.realpath(scratch))) as copied,
    ):
        yield copied


def _copy(ref: str, root: RootFolder, scratch: str) -> Checkout:
    top = os.path.realpath(_git(root.folder, "rev-parse", "--show-toplevel").rstrip("\n"))
    named = _commit(top, ref)
    forked = git_line(top, "merge-base", named, "HEAD", *merged_commits(top))
    git_folder = _git(top, "rev-parse", "--absolute-git-dir").rstrip("\n")
    # Whoever gives a commit's id, as a pipeline does, has worked the base out.
    found = Checkout(root, top, scratch, forked or named, bool(forked) or ref == named)
    found.unpack(top, git_folder, found.commit)
    return found


def _commit(top: str, ref: str) -> str:
    if commit := git_line(top, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}"):
        return commit
    branch = ref.removeprefix("origin/")
    if _git(top, "rev-parse", "--is-shallow-repository").strip() != "true":
        raise InputError(f"--base: git knows no commit {ref}; check the name, or run git fetch")
    if "~" in ref or "^" in ref:
        fetch = "git fetch --unshallow"
    elif len(ref) >= 40:
        fetch = f"git fetch --depth=1 origin {ref}"
    else:
        fetch = f"git fetch --unshallow origin {branch}:refs/remotes/origin/{branch}"
        fetch += "" if ref != branch else f", then use --base origin/{branch}"
    raise InputError(
        f"--base: {ref} is not in this shallow clone; run {fetch}"
        " (or clone with GIT_DEPTH: 0 on GitLab, fetch-depth: 0 on GitHub)"
    )


def _git(folder: str, *arguments: str, index: str | None = None) -> str:
    """What git prints for `--base`, which cannot do without it."""
    environment = git_environment(folder) | ({"GIT_INDEX_FILE": index} if index else {})
    try:
        return os.fsdecode(run(["git", *arguments], folder=folder, environment=environment))
    except NotStartedError as error:
        raise InputError(f"--base needs git on PATH; {error.message}") from None
    except ProgramError as error:
        raise InputError(f"--base: git failed: {error.message}") from None
