"""Builds a repository that Flux deploys."""

import pytest

from reslint import api
from tests.manifests import budget, deployment, dump, other
from tests.sources.declared.objects import OWN
from tests.sources.project import write
from tests.support import require

ENCRYPTED = "ENC[AES256_GCM,data:AA==,iv:AA==,tag:AA==,type:str]"
SIGNATURE = {"mac": ENCRYPTED, "version": "3.9.0"}


@pytest.fixture(autouse=True)
def flux_repository(chart_alone):
    require("kustomize")


def of_flux(api_version, kind, name, **fields):
    made = other(api_version, kind, name, **fields)
    made["metadata"]["namespace"] = "flux-system"
    return made


def sync(path, name="apps", source=OWN, **spec):
    spec |= {"interval": "1h", "prune": True, "path": path, "sourceRef": source}
    return of_flux("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, spec=spec)


def source(kind, name, **spec):
    return of_flux("source.toolkit.fluxcd.io/v1", kind, name, spec=spec)


def settings(**data):
    return of_flux("v1", "ConfigMap", "settings", data=data)


def bootstrap(cluster, *objects):
    folder = f"clusters/{cluster}"
    write(f"{folder}/flux-system/gotk-sync.yaml", dump(sync(f"./{folder}", "flux-system")))
    write(f"{folder}/flux-system/kustomization.yaml", "resources: [gotk-sync.yaml]")
    write(f"{folder}/apps.yaml", dump(*objects))


def web(replicas=4):
    return dump(deployment(replicas), budget())


def judged(report=None):
    """By cluster, the count and the verdict of the one workload that is no chart's default."""
    report = report or api.lint(".")
    assert not report.errors, report.errors
    results = [result for result in report.results if result.target != "charts/storefront"]
    found = {result.cluster: (result.workload.floor, result.verdict) for result in results}
    assert len(found) == len(results)
    return found
