"""Small random cases, the same for the same seed and index."""

from pathlib import Path
from random import Random

from conformance.generate.files import case_files, write_new
from conformance.generate.fit import can_start
from conformance.generate.machines import Machine, draw_machines
from conformance.generate.plans import Plan, draw_plans
from conformance.generate.surroundings import draw_surroundings
from conformance.generate.workloads import workload

# The share of cases that are kept whether or not their pods can start.
CARELESS_SHARE = 0.2


def generate(seed: int, index: int) -> dict[str, str]:
    """The text of each input file, by name."""
    rng = Random(f"{seed}/{index}")
    careless = rng.random() < CARELESS_SHARE
    machines, plans = _draw(rng, careless)
    objects = [*draw_surroundings(rng, plans, careless), *map(workload, plans)]
    return case_files(f"Random case {index} of seed {seed}", machines, objects)


def write_case(into: Path, seed: int, index: int) -> Path:
    return write_new(into / f"seed-{seed}-{index:03}", generate(seed, index))


def _draw(rng: Random, careless: bool) -> tuple[list[Machine], list[Plan]]:
    while True:
        machines = draw_machines(rng)
        plans = draw_plans(rng, machines)
        if careless or can_start(plans, machines):
            return machines, plans
