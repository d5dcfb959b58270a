"""Small random cases, the same for the same seed and index."""

from pathlib import Path
from random import Random

import yaml

from conformance.api import Obj
from conformance.case import MANIFESTS, NODES
from conformance.generate.fit import can_start
from conformance.generate.machines import Machine, draw_machines
from conformance.generate.plans import Plan, draw_plans
from conformance.generate.surroundings import draw_surroundings
from conformance.generate.workloads import workload

# The share of cases that are kept whether or not their pods can start.
CARELESS_SHARE = 0.2


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def generate(seed: int, index: int) -> dict[str, str]:
    """The text of each input file, by name."""
    rng = Random(f"{seed}/{index}")
    careless = rng.random() < CARELESS_SHARE
    machines, plans = _draw(rng, careless)
    nodes = {"apiVersion": "v1", "kind": "List", "items": [m.node() for m in machines]}
    objects = [*draw_surroundings(rng, plans, careless), *map(workload, plans)]
    return {
        NODES: _dump([nodes]),
        MANIFESTS: f"# Random case {index} of seed {seed}.\n{_dump(objects)}",
    }


def write_case(into: Path, seed: int, index: int) -> Path:
    """A case that is there already is left alone, so that its recording stays valid."""
    folder = into / f"seed-{seed}-{index:03}"
    if not (folder / MANIFESTS).exists():
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in generate(seed, index).items():
            (folder / name).write_text(text)
    return folder


def _draw(rng: Random, careless: bool) -> tuple[list[Machine], list[Plan]]:
    while True:
        machines = draw_machines(rng)
        plans = draw_plans(rng, machines)
        if careless or can_start(plans, machines):
            return machines, plans


def _dump(objects: list[Obj]) -> str:
    return yaml.dump_all(objects, Dumper=_Dumper, sort_keys=False)
