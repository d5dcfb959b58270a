"""A Flux Kustomization as an overlay, so that it is fixed and guarded as any other is."""

from collections.abc import Iterator, Mapping

from reslint.record import replace
from reslint.sources.flux.target import KustomizationTarget
from reslint.sources.kustomize.target import KustomizeTarget
from reslint.sources.source import LoadedTarget, Target


class FluxOverlay(KustomizeTarget, frozen=True, kw_only=True):
    """The folder of a Flux Kustomization, which is built as Flux builds it."""

    flux: KustomizationTarget

    @classmethod
    def of(cls, flux: KustomizationTarget) -> "FluxOverlay":
        folder = flux.artifact.in_work_tree(flux.plan.folder)
        return cls(flux.settings, flux.name, flux.at, kustomize=folder, is_deployed=True, flux=flux)

    def inputs(self) -> Iterator[str]:
        return iter(self.flux.own_inputs())


def as_overlay(target: Target) -> Target:
    """Return a Flux Kustomization as an overlay, and any other target as it is."""
    return FluxOverlay.of(target) if isinstance(target, KustomizationTarget) else target


def built_with(target: KustomizationTarget, edits: Mapping[str, bytes]) -> LoadedTarget:
    """`edits` are contents by real path."""
    artifact = target.artifact.with_edits(dict(edits))
    edited = replace(target, artifact=artifact, settings=target.settings.for_trials())
    return replace(edited.load(), target=target)
