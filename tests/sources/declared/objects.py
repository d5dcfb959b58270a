"""The least that Flux or Argo CD needs to declare a release."""

from reslint import api
from tests.manifests import other
from tests.sources.project import CHART

URL = "https://git.example/team/fleet.git"
OWN = {"kind": "GitRepository", "name": "flux-system"}


def release(name="cache", **spec):
    return other("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, spec=spec)


def local_release(**spec):
    return release(chart={"spec": {"chart": f"./{CHART}", "sourceRef": OWN}}, **spec)


def application(path=None, **source):
    spec = {"source": {"repoURL": URL, "path": path, **source}}
    return other("argoproj.io/v1alpha1", "Application", spec=spec)


def kustomization(path, source=OWN, **spec):
    spec |= {"path": path, "sourceRef": source}
    return other("kustomize.toolkit.fluxcd.io/v1", "Kustomization", spec=spec)


def repository(**spec):
    return other("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system", spec=spec)


def unjudged(*paths):
    report = api.lint(*paths)
    assert not [finding for finding in report.findings if finding.rule == "not-understood"]
    return [f"{found.kind}/{found.name}" for error in report.errors for found in error.releases]
