"""Builds kustomizations with changes that have not been written."""

from collections.abc import Mapping
from pathlib import Path

from reslint.errors import InputError
from reslint.fix.files.workspace import Workspace
from reslint.fix.kustomize.flux_overlay import FluxOverlay, built_with
from reslint.fix.plan.nondeterminism import Nondeterminism
from reslint.read.stream import read_bytes
from reslint.sources.kustomize.command import Build
from reslint.sources.kustomize.inputs import BuildInputs
from reslint.sources.kustomize.kustomization import Kustomization
from reslint.sources.kustomize.scratch import ScratchCopy
from reslint.sources.kustomize.target import KustomizeTarget
from reslint.sources.source import LoadedTarget


class TrialCopy(ScratchCopy):
    """A copy of kustomizations that holds the workspace's pending changes, and those on trial."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        #: The files whose copies differ from the user's.
        self._changed: set[str] = set()

    def prepare(self, target: KustomizeTarget, trial: Mapping[str, bytes]) -> str:
        """Return the copy of a kustomization. `trial` has further contents, by real path."""
        kustomization, contents = target.kustomization, self.workspace.edited | dict(trial)
        restored = {path: target.root.content_of(path) for path in self._changed - contents.keys()}
        try:
            copy = self.add(kustomization, BuildInputs(kustomization).files)
            for path, content in (restored | contents).items():
                file = Path(self.copy_of(path))
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content)
        except OSError as error:
            message = f"cannot copy {target.folder} to a temporary folder: {error}"
            raise InputError(message) from None
        self._changed = set(contents)
        return copy

    def build(self, target: KustomizeTarget, trial: Mapping[str, bytes]) -> LoadedTarget:
        if isinstance(target, FluxOverlay):
            built = built_with(target.flux, self.workspace.edited | dict(trial))
            for error in built.reading.errors:
                raise error
            return built
        try:
            copy = Kustomization(target.root, self.prepare(target, trial), target.edit)
            output = Build(target.settings.for_trials(), copy).output()
        except InputError as error:
            raise InputError(error.message.replace(self.folder, "")) from None
        return LoadedTarget(target, read_bytes(output, target.kustomization.file))

    def nondeterminism(self, target: KustomizeTarget) -> Nondeterminism:
        """A chart of `helmCharts` may render random values."""
        family = target.kustomization.family()
        if not any(member.content["helmCharts"] for member in family):
            return Nondeterminism()
        return Nondeterminism(*(self.build(target, {}).reading.documents for _ in range(2)))
