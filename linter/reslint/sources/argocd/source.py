"""What the Applications and ApplicationSets of Argo CD deploy."""

from collections.abc import Iterator
from functools import partial

from reslint.read.document import Document
from reslint.record import replace
from reslint.sources.argocd.application import ArgoApplication, Source
from reslint.sources.argocd.chart import with_chart
from reslint.sources.argocd.clusters import LOCAL_SERVER, destination_of
from reslint.sources.argocd.deployment import LaterSource, SourceTarget
from reslint.sources.argocd.directory import with_directory
from reslint.sources.argocd.kustomization import with_kustomization
from reslint.sources.argocd.repository import Elsewhere, NotJudged
from reslint.sources.declaration import NOT_RENDERED, Declaration, Reason
from reslint.sources.references import References
from reslint.sources.source import SourceKind

_PLUGIN = Reason("a config management plugin renders the manifests", NOT_RENDERED.remedy)
_TOOLS = {"helm": with_chart, "kustomize": with_kustomization, "directory": with_directory}


class ArgoCdSource(SourceKind):
    def declared_by(self, deployer: Document, references: References) -> Iterator[Declaration]:
        """One for each source of each Application."""
        if deployer.kind == "Application":
            yield from _declarations(ArgoApplication(deployer.root, deployer, references))
            return
        from reslint.sources.argocd.sets.applications import applications_of

        generated = list(applications_of(deployer, references))
        for found in generated:
            if isinstance(found, NotJudged):
                yield replace(
                    Declaration.of(deployer), location=found.at.location, obstacle=found.reason
                )
            else:
                yield from _declarations(found)
        if not generated:
            yield replace(Declaration.of(deployer), is_switched_off=True)

    def waits(self, deployer: Document, references: References) -> bool:
        """Another Application may bring the Secrets of the clusters."""
        server = deployer["spec"]["destination"]["server"].text
        return deployer.kind != "Application" or server not in ("", LOCAL_SERVER)


def _declarations(application: ArgoApplication) -> list[Declaration]:
    if _leads_to_itself(application):
        return []
    bare = Declaration(
        "Application",
        application.name,
        application.spec.location,
        application.deployer,
        namespace=application.namespace,
        referenced_files=application.files,
        cluster=destination_of(application),
    )
    found: list[Declaration] = []
    later: list[LaterSource] = []
    for written in reversed(application.sources):
        if written["ref"].text and not (written["path"].text or written["chart"].text):
            continue
        own = _declaration(bare, Source(application, written))
        if make_target := own.make_target:
            own = replace(own, make_target=partial(make_target, later=tuple(later)))
            later.append(LaterSource(make_target))
        found.append(own)
    return found[::-1]


def _declaration(bare: Declaration, source: Source) -> Declaration:
    try:
        if source.written["plugin"] or source.tool == "plugin":
            raise NotJudged(_PLUGIN, source.written, source.written["plugin"]["name"].text)
        return _TOOLS[source.tool](bare, source)
    except NotJudged as stop:
        # A chart target of the config may stand for it.
        may_be_listed = source.written["helm"] and source.application.references.config["targets"]
        if isinstance(stop, Elsewhere) and may_be_listed and not source.is_remote_chart:
            return _declaration(bare, replace(source, is_elsewhere=True))
        return replace(bare, obstacle=stop.reason)


def _leads_to_itself(application: ArgoApplication) -> bool:
    """Whether it is among those that deploy it, as an app of apps that manages itself is."""
    holder = application.references.holder_of(application.deployer)
    above = [holder, *holder.ancestors] if isinstance(holder, SourceTarget) else []
    others = (own.source.application for own in above if isinstance(own, SourceTarget))
    own = application.name, application.spec.value
    return any((other.name, other.spec.value) == own for other in others)


SOURCE = ArgoCdSource()
