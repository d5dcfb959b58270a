"""Jobs, CronJobs, hooks and Pods that end take room and count, as far as they may be running."""

import pytest

from reslint.record import replace
from tests.manifests import findings, other
from tests.simulate.contended_cases import brute_force, contended_case
from tests.simulate.naive import Naive
from tests.simulate.support import (
    ZONE,
    budget,
    checklist,
    nodes,
    outcome,
    priority_class,
    quota,
    simulate,
    spread,
    term,
    workload,
)


def job(cpu="100m", app="batch", pod=None, **spec):
    made = workload(None, app, cpu=cpu, restartPolicy="Never", **(pod or {}))
    return other("batch/v1", "Job", "batch", spec={"template": made["spec"]["template"], **spec})


def cron_job(schedule="0 3 * * *", run=None, **spec):
    spec = {"schedule": schedule, "jobTemplate": {"spec": job(**(run or {}))["spec"]}, **spec}
    return other("batch/v1", "CronJob", "batch", spec=spec)


def scaled_job(**spec):
    spec = {"jobTargetRef": job(parallelism=2)["spec"], **spec}
    return other("keda.sh/v1alpha1", "ScaledJob", "batch", spec=spec)


def pod(restart="Never", **fields):
    spec = {**job()["spec"]["template"]["spec"], "restartPolicy": restart}
    return other("v1", "Pod", "batch", spec=spec, **fields)


def hook(made, events, **annotations):
    annotations = {"helm.sh/hook": events, **annotations}
    return {**made, "metadata": {**made["metadata"], "annotations": annotations}}


def owned(made):
    owner = {"apiVersion": "batch/v1", "kind": "CronJob", "name": "batch", "uid": "1"}
    return {**made, "metadata": {**made["metadata"], "ownerReferences": [owner]}}


COMPLETE = {"conditions": [{"type": "Complete", "status": "True"}]}
DELETED = {"helm.sh/hook-delete-policy": "hook-succeeded"}
RUNNING = {
    "a Job": ([job()], 1),
    "parallelism": ([job(parallelism=3)], 3),
    "fewer completions": ([job(parallelism=3, completions=2)], 2),
    "more completions": ([job(completions=9)], 1),
    "no parallelism": ([job(parallelism=0)], 0),
    "a suspended Job": ([job(suspend=True)], 0),
    "a Job that is complete": ([{**job(), "status": COMPLETE}], 0),
    "daily": ([cron_job(run={"parallelism": 2})], 2),
    "hourly": ([cron_job("@hourly")], 1),
    "every other hour": ([cron_job("5 1/2 * * *")], 1),
    "every five minutes": ([cron_job("*/5 * * * *", run={"parallelism": 2})], 4),
    "twice around midnight": ([cron_job("10,50 0,23 * * *")], 2),
    "a schedule that cannot be read": ([cron_job("*/0 x")], 2),
    "Forbid": ([cron_job("*/5 * * * *", concurrencyPolicy="Forbid")], 1),
    "Replace": ([cron_job("*/5 * * * *", concurrencyPolicy="Replace")], 1),
    "a short deadline": ([cron_job("*/5 * * * *", run={"activeDeadlineSeconds": 300})], 1),
    "a long deadline": ([cron_job("@hourly", run={"activeDeadlineSeconds": 7200})], 2),
    "a suspended CronJob": ([cron_job(suspend=True)], 0),
    "a CronJob and its Job": ([cron_job(), owned(job())], 1),
    "a ScaledJob": ([scaled_job(minReplicaCount=2)], 4),
    "a hook Job": ([hook(job(), "post-install")], 0),
    "a test": ([hook(pod(), "test")], 0),
    "a hook that stays": ([hook(cron_job(), "post-install")], 1),
    "a hook that is deleted": ([hook(cron_job(), "post-install", **DELETED)], 0),
    "a Pod that ends": ([pod()], 1),
    "a Pod that has ended": ([pod(status={"phase": "Succeeded"})], 0),
    "a Pod that was evicted": ([pod("Always", status={"phase": "Failed"})], 0),
}


@pytest.mark.parametrize(("objects", "pods"), RUNNING.values(), ids=RUNNING)
def test_the_pods_that_may_be_running_take_quota_and_room(objects, pods):
    assert outcome(workload(6), quota({"pods": 6}), *objects).ready == (6 - pods, 6)
    assert outcome(workload(6), *objects, nodes=nodes(1, cpu="600m")).ready == (6 - pods, 6)


def test_a_job_may_hold_the_room_of_a_surge_pod_but_never_for_certain():
    objects = checklist(2, cpu="1", apart=[]), job("2500m", parallelism=2)
    web = outcome(*objects, nodes=nodes(1, 1))
    assert (web.ready, web.exact, web.rollout) == ((2, 2), True, "depends")
    assert outcome(*objects, nodes=nodes(2, 2)).rollout == "completes"


def test_a_job_never_makes_a_shortfall_certain():
    objects = [checklist(2, cpu="3"), job("3", parallelism=2)]
    simulator, by_name = simulate(objects, nodes=nodes(1, 1))
    shortfall = simulator.shortfall(by_name["web"], simulator.cluster, 2)
    assert (shortfall.placed, shortfall.is_certain) == ((0, 2), False)


@pytest.mark.parametrize(("web", "batch", "fewest"), [("high", "", 2), ("", "high", 0)])
def test_priorities_hold_between_jobs_and_others(web, batch, fewest):
    objects = (
        checklist(2, cpu="3", priorityClassName=web),
        job("3", parallelism=2, pod={"priorityClassName": batch}),
        priority_class("high", 9),
    )
    assert outcome(*objects, nodes=nodes(1, 1)).ready == (fewest, 2)


def test_a_cron_job_of_higher_priority_that_can_take_every_node_is_a_risk():
    high = other("scheduling.k8s.io/v1", "PriorityClass", "high", value=1000)
    run = {"cpu": "3", "pod": {"priorityClassName": "high"}, "parallelism": 6}
    objects = [high, cron_job(run=run, concurrencyPolicy="Forbid"), checklist(4, cpu="2")]
    simulator, workloads = simulate(objects, nodes=nodes(3, 3))
    assert simulator.survival(workloads["web"]).verdict == "at-risk"


def test_a_job_of_higher_priority_that_has_room_preempts_nothing():
    batch = job("1", pod={"priorityClassName": "high"})
    objects = [checklist(2, cpu="1500m"), batch, priority_class("high", 9)]
    simulator, by_name = simulate(objects, nodes=nodes(2, 2))
    assert simulator.survival(by_name["web"]).verdict == "survives"


def test_a_spread_counts_a_job_with_the_same_labels():
    web = workload(2, spreads=[spread()])
    assert outcome(web, job(app="web")).survivors == 0
    assert outcome(web, job(app="web", suspend=True)).survivors == 1
    assert outcome(checklist(2), job(app="web")).survivors == 1
    (finding,) = findings(web, job(app="web"), select=["zone-spread"])
    assert "Job batch" in finding.message


def test_anti_affinity_counts_a_job():
    web = workload(2, apart=[term()])
    assert outcome(web, job(app="web"), nodes=nodes(1, 1)).ready == (1, 2)


@pytest.mark.parametrize(
    ("limit", "task", "drain"),
    [
        ({"minAvailable": 2}, job(app="web"), "depends"),
        ({"minAvailable": 2}, job(app="web", suspend=True), "blocked"),
        ({"maxUnavailable": 1}, job(app="web", ttlSecondsAfterFinished=0), "depends"),
        ({"maxUnavailable": 1}, job(app="web", suspend=True), "completes"),
    ],
)
def test_a_budget_counts_the_pods_of_a_job(limit, task, drain):
    assert outcome(checklist(2), budget(**limit), task).drain == drain


def test_a_running_job_weakens_a_budget():
    objects = checklist(2), budget(minAvailable=1)
    assert not findings(*objects, select=["pdb-too-weak"])
    assert findings(*objects, job(app="web"), select=["pdb-too-weak"])


@pytest.mark.parametrize("seed", range(12))
def test_the_ranges_equal_brute_force_over_every_count_of_a_job(seed):
    case, full = (
        contended_case(seed, with_priorities=False),
        brute_force(seed, with_priorities=False),
    )
    *plans, last = full.plans
    spec = {"parallelism": last.replicas, "template": case.objects[len(plans)]["spec"]["template"]}
    objects = [*case.objects[: len(plans)], other("batch/v1", "Job", last.name, spec=spec)]
    objects[-1]["metadata"] = case.objects[len(plans)]["metadata"]
    simulator, by_name = simulate(objects, nodes=case.nodes)
    fewer = (
        Naive([*plans, replace(last, replicas=n)], full.machines) for n in range(last.replicas)
    )
    worlds = [*fewer, full]
    for index, plan in enumerate(plans):
        found = simulator.outcome(by_name[plan.name])
        placements = [placed for naive in worlds for placed in naive.ready(index)]
        for zone, left in found.zone_loss.items():
            kept = [sum(full.label(node, ZONE) != zone for node in p) for p in placements]
            assert left.min <= min(kept) <= max(kept) <= left.max
            assert left == (min(kept), max(kept)) or not found.exact
