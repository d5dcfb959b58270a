"""One workload for each zone behind one Service."""

import pytest
import yaml

from reslint import api
from reslint.project.simulation.failure import WORST_NODE, Failure, verdict_after
from reslint.simulate.application.served import service_verdict
from tests.manifests import ZONE, dump
from tests.support import FIXTURES

CASE = FIXTURES / "rule-cases/services/report-one-statefulset-in-each-zone.yaml"


def objects():
    return list(yaml.safe_load_all(CASE.read_text()))


def pod(workload):
    return workload["spec"]["template"]["spec"]


def judged(found, **options):
    report = api.lint(text=dump(*found), **options)
    assert not report.errors
    return [result.verdict for result in report.results], {f.rule for f in report.findings}


def test_the_group_survives_a_zone_and_a_node():
    report = api.lint(CASE)
    assert [result.verdict for result in report.results] == ["survives", "survives"]
    assert not report.findings
    assert verdict_after(report.results[0].survival, WORST_NODE, {}) == "survives"
    assert verdict_after(report.results[0].survival, Failure.parse("100%"), {}) != "survives"


def test_zones_of_any_name_are_dealt_out_to_a_profile_s_placeholders():
    found = objects()
    for member, zone in zip(found, ("eu-west-1a", "eu-west-1b"), strict=False):
        pod(member)["nodeSelector"] = {ZONE: zone}
    verdicts, rules = judged(found, profile="three-zone")
    assert verdicts == ["survives", "survives"] and "zone-pinned" not in rules


@pytest.mark.parametrize(
    ("first", "second", "is_group"),
    [
        ({"args": ["-zone=a"]}, {"args": ["-zone=b"]}, True),
        ({"args": ["--rack", "r1"]}, {"args": ["--rack", "r2"]}, True),
        ({"args": ["--id=store-a"]}, {"args": ["--id=store-b"]}, True),
        ({"image": "app:1"}, {"image": "app:2"}, True),
        ({"image": "app:1"}, {"image": "other:1"}, False),
        ({"args": ["--shard=0"]}, {"args": ["--shard=1"]}, False),
        ({"env": [{"name": "ROLE", "value": "primary"}]}, {}, False),
        ({"ports": [{"containerPort": 8080}]}, {}, False),
        ({"args": ["-target=ingester"]}, {"args": ["-target=ingester"]}, False),
    ],
)
def test_only_interchangeable_members_make_a_group(first, second, is_group):
    found = objects()
    pod(found[0])["containers"][0].update(first)
    pod(found[1])["containers"][0].update(second)
    verdicts, rules = judged(found)
    assert verdicts == ["survives" if is_group else "down"] * 2
    assert ("zone-pinned" in rules) != is_group


@pytest.mark.parametrize(
    "harm",
    [
        lambda member: member["spec"].update(replicas=0),
        lambda member: pod(member).pop("tolerations"),
        lambda member: pod(member)["containers"][0].update(imag="refused by the API server"),
        lambda member: member["metadata"].update(annotations={"reslint/pods-needed": "3"}),
    ],
)
def test_a_member_that_cannot_stand_in_does_not_count(harm):
    found = objects()
    harm(found[1])
    report = api.lint(text=dump(*found))
    assert report.results[0].verdict == "down"
    assert report.exit_status() == 1


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        ({"app.kubernetes.io/part-of": "store"}, ["survives", "survives"]),
        ({"app.kubernetes.io/name": "store-a"}, ["down", "survives"]),
        ({"statefulset.kubernetes.io/pod-name": "store-a-0"}, ["down", "survives"]),
    ],
)
def test_a_service_is_served_only_by_the_members_that_it_selects(selector, expected):
    found = objects()
    other = {**found[-1], "metadata": {"name": "other", "namespace": "shop"}}
    other["spec"] = {**other["spec"], "selector": selector}
    results = api.lint(text=dump(*found, other)).results
    service = results[0].environments[0][0].services.find("shop", "other")
    survivals = {result.workload: result.survival for result in results}
    verdicts = [
        service_verdict(service, 80, survivals.get, lambda s, zone=zone: s.after("zone", zone))
        for zone in ("fr-par-1", "fr-par-2")
    ]
    assert verdicts == expected
