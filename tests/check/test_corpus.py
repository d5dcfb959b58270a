"""Renders of public charts, when they are beside the checkout."""

import pytest

from reslint import api
from tests.support import corpus_file, corpus_files


@pytest.mark.parametrize("path", corpus_files(), ids=lambda path: path.stem)
def test_is_read_whole_and_found_valid(path):
    report = api.lint(path)
    assert report.objects and not report.errors
    refused = [finding for finding in report.findings if finding.rule == "invalid-manifest"]
    assert all("fall back" in finding.hint for finding in refused)


@pytest.mark.parametrize("name", ["traefik", "cert-manager", "kyverno"])
def test_a_chart_that_meets_the_checklist_passes(name):
    assert api.lint(corpus_file(f"{name}-checklist")).exit_status() == 0


@pytest.mark.parametrize(
    ("name", "workload", "expected"),
    [
        (
            "traefik-checklist-pasted",
            "traefik",
            {"zone-spread", "host-anti-affinity", "pdb-missing"},
        ),
        ("wordpress-2", "wordpress", {"shared-block-volume"}),
        ("kyverno-default", "kyverno-admission-controller", {"webhook-replicas"}),
        ("cert-manager-default", "cert-manager-webhook", {"webhook-replicas"}),
        ("ingress-nginx-default", "ingress-nginx-controller", {"webhook-replicas"}),
    ],
)
def test_known_defects_are_found(name, workload, expected):
    found = api.lint(corpus_file(name)).findings
    assert expected <= {finding.rule for finding in found if finding.object.name == workload}
