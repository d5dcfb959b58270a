"""The configs that policies are exported for."""

from pathlib import Path

from tests.manifests import ZONE, dump

CONFIGS = Path(__file__).parent / "configs"
#: By the namespace that their policies are installed for.
SETUPS = {
    "two-zones": {"profile": "scaleway-multi-az"},
    "three-zone": {"profile": "three-zone"},
    "single-site": {"profile": "single-site"},
    "pools": {"config": CONFIGS / "pools.yaml"},
    "nodes": {"nodes": CONFIGS / "nodes.yaml", "kube_version": "1.30"},
}


def write_nodes(path, count):
    """In two zones; those of the second are tainted, bar the last."""
    nodes = [
        {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": f"n{n}", "labels": {ZONE: f"zone-{n % 2}", "rank": str(n)}},
            "spec": {
                "taints": [{"key": "far", "effect": "NoSchedule"}] * (n % 2 and n < count - 1)
            },
        }
        for n in range(count)
    ]
    path.write_text(dump(*nodes))
    return path
