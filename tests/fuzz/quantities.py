"""Parses random quantities, and compares them with exact fractions.

python -m tests.fuzz.quantities --seconds 600 [--seed N]
"""

import itertools
import math
import random
from fractions import Fraction

from reslint.model.kube.quantity import format_quantity, parse_quantity
from tests.fuzz.runner import run

SCALES = {
    **{f"{letter}i": 1024**power for power, letter in enumerate("KMGTPE", 1)},
    **{letter: Fraction(1000) ** power for power, letter in enumerate("num kMGTPE", -3)},
    **{f"{e}{power}": Fraction(10) ** power for e in "eE" for power in (-20, -1, 0, 3, 40)},
}
NOISE = [*"0123456789+-.eEimkKMG _,\n\0٣²", "9" * 5000, "e999999999", "inf", "nan"]


def check_valid(rng):
    number = f"{rng.randrange(10 ** rng.randint(1, 20))}.{rng.randrange(10**6):06}"
    suffix = rng.choice(list(SCALES))
    expected = math.ceil(Fraction(number) * SCALES[suffix] * 1000)
    assert parse_quantity(number + suffix) == expected, number + suffix
    assert parse_quantity(format_quantity("memory", expected)) == expected, number + suffix


def check_noise(rng):
    written = rng.choice(
        ["".join(rng.choices(NOISE, k=rng.randint(0, 6))), rng.uniform(-1e300, 1e300)]
    )
    amount = parse_quantity(written)
    assert amount is None or format_quantity("memory", amount), written


def fuzz(seed):
    rng = random.Random(seed)
    for count in itertools.count(1):
        rng.choice([check_valid, check_noise])(rng)
        yield count


if __name__ == "__main__":
    run(fuzz)
