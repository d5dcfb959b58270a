"""Judges mutated HCL, scripts, member lists and addresses. Any exception is a failure.

python -m tests.fuzz.embedded --seconds 600 [--seed N]
"""

import copy
import itertools
import random
from contextlib import suppress

from reslint.api import Addresses, unreadable_ceph_pools
from reslint.model.quorum.hashicorp import missing_vault_settings
from reslint.model.quorum.hcl import HclError, outline
from tests.fuzz.documents import paths_in
from tests.fuzz.runner import run
from tests.quorum.forms import COMPANIONS, UNSUPPORTED, VOTERS
from tests.quorum.manifests import cilium, copies, kube_vip, metallb, release_of

FRAGMENTS = [
    *("<<EOT\n", "\nEOT\n", "/*", "*/", "//", "${", "$(", "${A:-", "$A", "A=$A$A ", "\\\n", "\\"),
    *("a {" * 60, "[" * 2000, '"${' * 300, "a" * 5000, " " * 5000, "9" * 5000, "1:" * 2000, "٣"),
    *(
        "server.1=",
        ":observer",
        "process.roles=",
        "--initial-cluster ",
        "sentinel monitor ",
        "-dev",
    ),
    *("/0", "/128", "/999", "::", "::ffff:", "%eth0", "0.0.0.0", "255.255.255.255", "\ufeff"),
    *"{}[]=:,;\"'#@-./$\n\r\t \0",
]
WRONG_SHAPES = [None, True, -1, 1.5, "", [], {}, [[]], [{}], {"a": []}]


def samples():
    addresses = [
        [kube_vip("192.0.2.10,2001:db8::a"), metallb("192.0.2.1-192.0.2.20"), copies(3)],
        [kube_vip(), cilium({"cidr": "192.0.2.0/27"}, allowFirstLastIPs="No")],
        [kube_vip("api.example"), cilium({"start": "2001:db8::1", "stop": "2001:db8::f"})],
    ]
    voters = [objects for forms in VOTERS.values() for objects in forms.values()]
    return [*voters, *COMPANIONS.values(), *UNSUPPORTED.values(), *addresses * 10]


def mutated_text(rng, text):
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        start, other = rng.randint(0, len(text)), rng.randint(0, len(text))
        piece = rng.choices([rng.choice(FRAGMENTS), text[other : other + 20], ""], [6, 2, 1])[0]
        text = text[:start] + piece + text[start + rng.choice([0, 0, 1, 5, 50]) :]
    return text


def mutated(rng, objects):
    """Longer texts are the embedded ones, so they are chosen more often."""
    objects, places = copy.deepcopy(objects), []
    for path in paths_in(objects):
        if len(path) > 2 and path[1] != "metadata":
            parent = objects
            for step in path[:-1]:
                parent = parent[step]
            places.append((parent, path[-1]))
    weights = [len(p[key]) ** 2 + 1 if isinstance(p[key], str) else 10 for p, key in places]
    parent, key = rng.choices(places, weights)[0]
    is_text = isinstance(parent[key], str) and rng.random() < 0.9
    parent[key] = mutated_text(rng, parent[key]) if is_text else rng.choice(WRONG_SHAPES)
    return objects, parent[key]


def check(objects, changed):
    with suppress(HclError):
        outline(str(changed))
    release = release_of(objects)
    addresses = Addresses(release)
    unsupported = [*addresses.unsupported, *unreadable_ceph_pools(release.inventory)]
    for workload in release.all_workloads:
        missing_vault_settings(workload, release.inventory)
        assert workload.quorum is None or 0 < workload.quorum.running <= workload.floor
        unsupported += workload.unsupported
    assert all(entry.message and entry.at.location.line for entry in unsupported)
    for block in addresses.blocks:
        assert block.holds(block.first)
        for vip in addresses.virtual:
            block.holds(vip.address)


def fuzz(seed):
    """Check one input at each step, for ever."""
    rng, originals = random.Random(seed), samples()
    for count in itertools.count(1):
        objects, changed = mutated(rng, rng.choice(originals))
        try:
            check(objects, changed)
        except Exception as error:
            raise AssertionError(f"seed {seed}, input {count}: {objects!r}") from error
        yield count


if __name__ == "__main__":
    run(fuzz)
