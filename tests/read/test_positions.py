"""Every field leads back to its line and column."""

import pytest

from reslint.errors import InputError
from reslint.read.mapping import read_mapping
from reslint.read.parse import yaml_document
from tests.read.samples import HEAD, RELEASE, documents, only, place

CONTAINER = ("spec", "template", "spec", "containers", 0)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ((), (6, 1)),
        (("spec", "replicas"), (13, 3)),
        (CONTAINER, (17, 11)),
        ((*CONTAINER, "args", 1), (18, 25)),
        ((*CONTAINER, "resources", "limits"), (17, 11)),
        (("spec", "replicas", "deeper"), (13, 3)),
        (("status",), (6, 1)),
    ],
)
def test_field_or_nearest_parent(path, expected):
    assert place(documents(RELEASE)[1], *path) == expected


def test_through_anchors_and_merges():
    document = only(
        f"{HEAD}a: &a\n  x: 1\n  w: 1\nb: *a\nc:\n  x: 0\n  <<: [*a, {{x: 2}}]\n  w: 2\n"
    )
    assert place(document, "b") == (7, 1)
    assert place(document, "b", "x") == place(document, "c", "x") == (5, 3)
    assert place(document, "c", "w") == (11, 3)
    assert document.duplicate_keys == ()


def test_duplicate_keys():
    document = only(f"{HEAD}a:\n- on: 1\n  'true': 2\n")
    assert document.duplicate_keys == ((("a", 0, "true"), 5),)
    assert place(document, "a", 0, "true") == (6, 3)


def test_columns_count_characters_and_lines_count_line_feeds():
    document = only(f'{HEAD}a: "x\u2028y\x85z"\nb: {{é: http://a, c: 1}}\n')
    assert place(document, "b", "c") == (5, 18)


def test_json():
    text = (
        '{"apiVersion": "v1", "kind": "A"} {"apiVersion": "v1", "kind": "List", "items": [\n'
        '\t{"apiVersion": "v1", "kind": "B", "a": "]\\"}",\n'
        '\t "\\u0061": [1, {"b": null}]}]}'
    )
    first, second = documents(text)
    assert place(first, "kind") == (1, 22)
    assert place(second) == (2, 2)
    assert place(second, "a", 1, "b") == (3, 18)
    assert second.duplicate_keys == ((("a",), 2),)


def test_a_list_is_read_again_once_and_only_on_demand(monkeypatch):
    readings = []
    consume = yaml_document.consume
    monkeypatch.setattr(yaml_document, "consume", lambda *a: readings.append(a) or consume(*a))
    items = documents("apiVersion: v1\nkind: PodList\nitems:\n" + "- a: 1\n  b: 2\n" * 50)
    assert len(readings) == 1
    assert [place(item, "b") for item in items] == [(5 + 2 * n, 3) for n in range(50)]
    assert len(readings) == 2


def test_plain_mapping():
    text = "%YAML 1.1\n---\nrules:\n  a: on\n  a: off\nuntil: 2027-06-30\n...\n"
    document = read_mapping(text.encode("utf-16"), "config.yaml")
    assert document.data == {"rules": {"a": False}, "until": "2027-06-30"}
    assert document.duplicate_keys == ((("rules", "a"), 4),)
    assert str(document.locate(("rules", "a"))) == "config.yaml:5:3"


@pytest.mark.parametrize("text", [b"", b"# nothing\n", b"---\n", b"--- {}"])
def test_empty_mapping(text):
    document = read_mapping(text, "config.yaml")
    assert (document.data, document.locate(("a",)).line) == ({}, 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"- a\n", ":1:1: expected a mapping"),
        (b"a: 1\n---\nb: 2\n", ":3:1: expected one YAML document"),
        (b"a: 1\n...\nb: 2\n", ":3:1: expected one YAML document"),
        (b"a: 1\nb: c: d\n", ":2:5: not valid YAML"),
    ],
)
def test_not_one_mapping(text, cause):
    with pytest.raises(InputError, match=cause):
        read_mapping(text, "config.yaml")
