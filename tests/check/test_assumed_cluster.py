"""Which cluster a verdict rests on, and that every report says so."""

import pytest

from reslint import api
from tests.check.support import IRELAND, judged, labelled, saved, selecting
from tests.fix.helpers import run
from tests.manifests import ZONE, budget, deployment, dump


@pytest.mark.parametrize(
    "command",
    [
        *(
            f"check --format={name}"
            for name in ["text", "json", "markdown", "html", "github", "sarif", "junit"]
        ),
        *(f"simulate --format={name}" for name in ["text", "json", "markdown", "html"]),
        *(f"fix --format={name}" for name in ("text", "json")),
    ],
)
def test_a_report_names_the_cluster_and_how_to_change_it(command, tmp_path):
    saved(tmp_path, "app.yaml", deployment(), budget())
    said = run(tmp_path, *command.split(), "app.yaml").output
    assert "scaleway-multi-az" in said
    assert "--profile" in said


@pytest.mark.parametrize("key", [ZONE, "topology.gke.io/zone", "topology.k8s.aws/zone-id"])
def test_manifests_that_name_other_zones_are_judged_on_those(key):
    objects = selecting(key, *IRELAND, replicas=3, tolerations=[]), budget()
    assert judged(*objects) == ("survives", [], [])
    report = api.lint(text=dump(*objects))
    assert tuple(report.results[0].outcome.zone_loss) == IRELAND
    assert "eu-west-1a, eu-west-1b and eu-west-1c, as the manifests name" in api.render(report)


def test_a_profile_that_the_user_names_stands():
    objects = selecting(ZONE, *IRELAND), budget()
    assert judged(*objects, profile="scaleway-multi-az")[:2] == ("down", ["unschedulable"])


def test_a_further_zone_of_the_profiles_region_keeps_the_taint():
    objects = selecting(ZONE, "fr-par-2", "fr-par-3", tolerations=[]), budget()
    assert "zone-toleration" in judged(*objects)[1]


@pytest.mark.parametrize("profile", [None, "scaleway-multi-az", "three-zone"])
@pytest.mark.parametrize(
    ("key", "value"),
    [
        (ZONE, "eu-west-1a"),
        ("topology.k8s.aws/zone-id", "euw1-az1"),
        ("topology.ebs.csi.aws.com/zone", "eu-west-1a"),
        ("topology.gke.io/zone", "europe-west1-b"),
        ("topology.disk.csi.azure.com/zone", "westeurope-1"),
    ],
)
def test_one_value_of_any_zone_label_pins_the_pods(key, value, profile):
    verdict, errors, _ = judged(deployment(nodeSelector={key: value}), budget(), profile=profile)
    assert verdict != "survives"
    assert "zone-pinned" in errors


def test_two_zone_ids_are_two_of_three_zones():
    voters = {"annotations": {"reslint/quorum": "true"}, "replicas": 3}
    two = selecting("topology.k8s.aws/zone-id", "euw1-az1", "euw1-az2", **voters)
    assert judged(two, budget(), profile="three-zone")[:2] == ("at-risk", ["quorum-placement"])


ON_AZURE = {"kubernetes.azure.com/agentpool": "a"}


def test_a_fault_domain_is_no_zone_and_still_spreads(tmp_path):
    file = saved(tmp_path, "nodes.yaml", *labelled("010101", **ON_AZURE))
    report = api.lint(text=dump(deployment(), budget()), nodes=file)
    assert report.results[0].outcome.ready.min == 4
    assert "1 workload survives a node loss. No findings." in api.render(report)
    saved(tmp_path, "app.yaml", deployment(), budget())
    assert run(tmp_path, "simulate", "app.yaml", "--nodes", file).exit_code == 0
    assert run(tmp_path, "simulate", "app.yaml", "--nodes", file, "--lose=zone=0").exit_code == 2


def test_elsewhere_a_number_is_a_zone(tmp_path):
    file = saved(tmp_path, "nodes.yaml", *labelled("010101"))
    report = api.lint(text=dump(deployment(), budget()), nodes=file)
    assert "1 workload survives a zone loss." in api.render(report)


@pytest.mark.parametrize(("replicas", "verdict"), [(2, "unknown"), (6, "survives")])
def test_a_fault_domain_may_lie_in_any_zone(replicas, verdict, tmp_path):
    zones = ["westeurope-1", "westeurope-2", "0"] * 3
    file = saved(tmp_path, "nodes.yaml", *labelled(zones, **ON_AZURE))
    assert judged(deployment(replicas), budget(), nodes=file)[0] == verdict
