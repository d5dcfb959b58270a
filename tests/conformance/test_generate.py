"""The generator of random cases."""

import hashlib
import os
import subprocess
import sys

from conformance.case import MANIFESTS, Case
from conformance.generate import generate, write_case
from conformance.generate.clusters import generate_cluster
from tests.support import ROOT


def test_a_seed_gives_the_same_cases_in_another_process():
    script = "from conformance.generate import generate; print([generate(1, i) for i in range(20)])"
    environment = {**os.environ, "PYTHONHASHSEED": "7"}
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, env=environment)
    assert printed.decode().strip() == str([generate(1, index) for index in range(20)])


def test_a_seed_gives_the_cases_that_it_always_gave():
    cases = str([generate(1, index) for index in range(20)])
    assert hashlib.sha256(cases.encode()).hexdigest().startswith("cb03251282e8b338")


def test_a_run_of_clusters_covers_every_feature():
    text = "".join(generate_cluster(1, index)[MANIFESTS] for index in range(40))
    features = """
        DaemonSet Job debug PriorityClass preemptionPolicy system-node-critical hostPort
        initContainers no-provisioner local: zonal- labelled- Immediate pods-needed ResourceQuota
    """
    assert [feature for feature in features.split() if feature not in text] == []


def test_seeds_and_indexes_give_different_cases():
    cases = [generate(seed, index) for seed in (1, 2) for index in range(10)]
    assert len({case[MANIFESTS].partition("\n")[2] for case in cases}) == len(cases)


def test_a_run_covers_every_feature():
    text = "".join(text for index in range(64) for text in generate(1, index).values())
    features = """
        StatefulSet Recreate Parallel maxSurge ResourceQuota minAvailable AlwaysAllow
        minDomains nodeAffinityPolicy nodeTaintsPolicy matchLabelKeys podAffinity podAntiAffinity
        nodeSelector: nodeAffinity: NoExecute unschedulable stray-0 fr-par-3
        volumeClaimTemplates ReadWriteOnce ReadWriteMany
    """
    assert [feature for feature in features.split() if feature not in text] == []


def test_a_written_case_names_its_seed_and_loads(tmp_path):
    folder = write_case(tmp_path, seed=5, index=3)
    assert (folder / MANIFESTS).read_text().startswith("# Random case 3 of seed 5.\n")
    assert Case.load(folder).workloads


def test_an_existing_case_is_left_alone(tmp_path):
    manifests = write_case(tmp_path, seed=5, index=3) / MANIFESTS
    manifests.write_text("# kept\n")
    write_case(tmp_path, seed=5, index=3)
    assert manifests.read_text() == "# kept\n"
