"""Reads mutated manifests. Any exception other than InputError is a failure.

python -m tests.fuzz.documents --seconds 600 [--seed N]
"""

import itertools
import json
import random
from contextlib import suppress

from reslint.errors import InputError
from reslint.read.mapping import read_mapping
from reslint.read.stream import read_bytes
from tests.fuzz.runner import run
from tests.read.samples import HEAD, RELEASE, documents
from tests.support import FIXTURES

FRAGMENTS = [
    *(b"\n---\n", b"\n...\n", b"\n--- ", b"\n%YAML 1.1\n", b"\n# Source: a/crds/b\n", b"\nError: "),
    *(b"\nNAME: a\nNAMESPACE: b\n", b"\nMANIFEST:\n", b"\nNOTES:\n", b"\nPulled: a\n"),
    *(b"&a ", b"*a ", b"<<: ", b"\n<<: *a\n", b"? ", b"- ", b": ", b"|\n", b">-\n", b" #"),
    *(b"!!int ", b"!!binary ", b"!!float ", b"!!merge ", b"!!null ", b"! ", b"!a%ff ", b"!<a:b> "),
    *(b"{{ .Values.a }}", b"[a:b]", b"[" * 150, b"{}", b"[]", b"null", b"\nitems: ", b"List"),
    *(b".inf", b"NaN", b"1e999", b"1e39", b"9" * 5000, b"0x_", b"0o8", b"-_", b"\\ud800", b"\\'"),
    *(b"\\U00110000", b"\\UFFFFFFFF", b"\\x00", b"\xef\xbb\xbf", b"\xff\xfe", b"\xe2\x80\xa8"),
    *(bytes([byte]) for byte in b"{}[],:'\"\\\t\r\n \0\x1b\x85"),
]
ANCHORS = (
    f"{HEAD}a: &a {{b: &b [1, 2.5], &k c: 1}}\nd:\n  <<: [*a, {{e: *b}}]\n  *k : 2\n  1.5: a\n"
)
CRD = (
    "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nspec:\n  versions:\n"
    "  - name: v1\n    schema:\n      openAPIV3Schema:\n        type: object\n    served: true\n"
)


def samples():
    """Fixtures, and as many again of the forms that fixtures seldom have."""
    fixtures = [path.read_bytes() for path in sorted(FIXTURES.glob("rule-cases/*/*.yaml"))]
    objects = [document.data for document in documents(RELEASE)]
    as_list = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}, indent=1)
    forms = [ANCHORS, CRD, as_list, f"# YAML\n{as_list}", "\n".join(map(json.dumps, objects))]
    rare = [*(form.encode() for form in forms), RELEASE.encode("utf-16")]
    return fixtures + rare * (1 + len(fixtures) // len(rare))


def mutated(rng, content):
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        start = rng.randint(0, len(content))
        if rng.random() < 0.5:  # where a value starts, more mutations stay well-formed
            start = content.find(b": ", start) + 2
        end = start + rng.choice([0, 0, 1, 5, 50])
        other = rng.randint(0, len(content))
        choices = [rng.choice(FRAGMENTS), content[other : other + 40], rng.randbytes(1), b""]
        content = content[:start] + rng.choices(choices, [6, 2, 1, 1])[0] + content[end:]
    return content


def paths_in(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            assert isinstance(value, list) or type(step) is str
            yield from paths_in(child, (*path, step))


def check(content):
    strict, lenient = (read_bytes(content, "-", lenient=flag) for flag in (False, True))
    assert len(lenient.documents) == len(strict.documents)
    found = list(strict.documents)
    with suppress(InputError):
        found.append(read_mapping(content, "-"))
    locations = [error.location for error in strict.errors]
    for document in found:
        json.dumps(document.data, allow_nan=False, ensure_ascii=False).encode()
        locations += map(document.locate, paths_in(document.data))
    last_line = content.count(b"\n") + content.count(b"\r") + 1
    assert all(1 <= line <= last_line and column >= 1 for _, line, column in locations)


def fuzz(seed):
    """Check one input at each step, for ever."""
    rng, originals = random.Random(seed), samples()
    for count in itertools.count(1):
        content = mutated(rng, rng.choice(originals))
        try:
            check(content)
        except Exception as error:
            raise AssertionError(f"seed {seed}, input {count}: {content!r}") from error
        yield count


if __name__ == "__main__":
    run(fuzz)
