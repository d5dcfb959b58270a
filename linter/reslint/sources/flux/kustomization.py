"""What a Flux Kustomization declares."""

from functools import partial

from reslint.record import replace
from reslint.sources.declaration import ELSEWHERE, OVERRIDDEN, Declaration
from reslint.sources.flux.contents import DataEntry, entries_of, hidden_entries
from reslint.sources.flux.lookup import Lookup, Wanted
from reslint.sources.flux.plan import BuildPlan
from reslint.sources.flux.target import KustomizationTarget
from reslint.sources.flux.variables import ClusterVariables
from reslint.sources.kustomize.kustomization import kustomization_file
from reslint.sources.stand_ins import as_name

_CHANGES = (
    *("patches", "patchesStrategicMerge", "patchesJson6902", "components", "postBuild"),
    *("targetNamespace", "namePrefix", "nameSuffix", "commonMetadata", "kubeConfig"),
)


def declaration(lookup: Lookup) -> Declaration:
    bare, spec = Declaration.of(lookup.deployer), lookup.deployer["spec"]
    artifact = lookup.artifact(Wanted.of(spec["sourceRef"]), spec["path"].text)
    if artifact is None or not artifact.isdir(folder := artifact.path_of(spec["path"].text)):
        return replace(bare, obstacle=ELSEWHERE, cluster=lookup.cluster)
    if not all(map(lookup.copies, _variable_holders(lookup))):
        _include_own_files(lookup)
    # Only then may a `kustomize` target of the config stand for it.
    is_as_written = kustomization_file(lookup.root, folder) and not any(spec[k] for k in _CHANGES)
    make_target = partial(
        KustomizationTarget,
        artifact=artifact,
        spec=spec,
        variables=_variables(lookup),
        cluster_folder=lookup.cluster_folder,
    )
    return replace(
        bare,
        obstacle=None if is_as_written else OVERRIDDEN,
        path=artifact.in_work_tree(folder),
        namespace=as_name(spec["targetNamespace"].text),
        cluster=lookup.cluster,
        referenced_files=lookup.referenced_files,
        make_target=make_target,
    )


def lacking(lookup: Lookup) -> int:
    """Return how many of the objects that it refers to are still to be applied."""
    wanted = [Wanted.of(lookup.deployer["spec"]["sourceRef"]), *_variable_holders(lookup)]
    if any(map(lookup.may_still_come, wanted)):
        _include_own_files(lookup)
    return sum(map(lookup.may_still_come, wanted))


def _variable_holders(lookup: Lookup) -> list[Wanted]:
    return list(map(Wanted.of, lookup.deployer["spec"]["postBuild"]["substituteFrom"]))


def _include_own_files(lookup: Lookup) -> None:
    """A Kustomization may take its variables from an object that it applies itself."""
    spec = lookup.deployer["spec"]
    if artifact := lookup.artifact(Wanted.of(spec["sourceRef"]), spec["path"].text):
        files = BuildPlan(artifact, spec).files
        lookup.own_files = lookup.root.realpaths(map(artifact.in_work_tree, files))


def _variables(lookup: Lookup) -> ClusterVariables:
    post_build, has_more = lookup.deployer["spec"]["postBuild"], False
    defined: dict[str, DataEntry] = {}
    for reference in post_build["substituteFrom"]:
        wanted = Wanted.of(reference)
        if holder := lookup.find(wanted):
            defined |= entries_of(holder)
        elif maker := lookup.secret_maker(wanted):
            hidden = hidden_entries(maker)
            defined, has_more = defined | (hidden or {}), has_more or hidden is None
        elif reference["optional"].value is not True:
            has_more = True
    defined |= {key: DataEntry(at.as_written, at) for key, at in post_build["substitute"].entries()}
    is_always = post_build["substituteStrategy"].text == "Always"
    return ClusterVariables(defined, has_more, bool(defined) or has_more or is_always)
