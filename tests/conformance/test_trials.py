"""When the recorder takes a rollout for finished."""

import pytest

from conformance.trials.rollout import is_rolled_out


@pytest.mark.parametrize(
    ("partition", "updated", "available", "is_done"),
    [(0, 3, 3, True), (0, 2, 3, False), (1, 2, 3, True), (1, 1, 3, False), (1, 2, 2, False)],
)
def test_the_pods_below_a_partition_are_not_waited_for(partition, updated, available, is_done):
    counts = {"replicas": 3, "updatedReplicas": updated, "availableReplicas": available}
    live = {
        "metadata": {"generation": 2},
        "spec": {"replicas": 3, "updateStrategy": {"rollingUpdate": {"partition": partition}}},
        "status": {"observedGeneration": 2, **counts},
    }
    assert is_rolled_out(live) == is_done
