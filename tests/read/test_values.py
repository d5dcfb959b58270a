"""Scalars, keys, merges and Lists come out as Kubernetes reads them."""

import json
import subprocess

import pytest

from tests.read.samples import HEAD, SERVICE, documents, error_of, only, read
from tests.support import require

VALUES = {
    **dict.fromkeys(["yes", "on", "y", "Y", "YES", "True", "!!bool yes"], True),
    **dict.fromkeys(["no", "off", "n", "N", "OFF", "false"], False),
    **dict.fromkeys(["", "~", "null", "Null", "!!null ~"], None),
    **dict.fromkeys(["010", "08", "0o10", "0b1000", "0x8", "+8", "8.0", "8.", '!!int "8"'], 8),
    **dict.fromkeys(["1e3", "1_000", "1E+3", "!!float 1000"], 1000),
    **{text: text for text in ["oN", "1:30", "=", "<<", "2001-01-01", "1e400", "_1", "._5", "0x"]},
    **{text: text for text in ["1.2.3", "100m", "١٢", "nan", "inf", "2001-01-01T00:00:00Z"]},
    "1.10": 1.1,
    "-.5": -0.5,
    "09.5": 9.5,
    "-0x10": -16,
    "1e21": 1e21,
    "9" * 25: 1e25,
    "9" * 5000: "9" * 5000,
    '"true"': "true",
    "'3'": "3",
    "!foo bar": "bar",
    "! 1": "1",
    "!!str 1": "1",
    "!!binary aGk=": "hi",
    "\tafter a tab": "after a tab",
    "[a, null]": ["a", None],
    "{a: null}": {"a": None},
    # Forms that only go-yaml accepts.
    "[http://a:80/b, --to=:80, nc :80]": ["http://a:80/b", "--to=:80", "nc :80"],
    '{image: nginx:1.25, "b":1}': {"image": "nginx:1.25", "b": 1},
    r"""["it\'s", "a\\'", 'b\', c\'d]""": ["it's", "a\\'", "b\\", "c\\'d"],
    # Keys.
    "{on: a, 010: b, 1.10: c, 'no': d}": {"true": "a", "8": "b", "1.1": "c", "no": "d"},
    "{1e3: a, 1e7: b, .inf: c, 0.00001: d}": {"1000": "a", "1e+07": "b", ".inf": "c", "1e-05": "d"},
    "{a: {b: 1}, a: {c: 2}}": {"a": {"c": 2}},
    "[&k name, {*k : 1}]": ["name", {"name": 1}],
    # Merges.
    "{a: 1, <<: {a: 2, b: 2}, b: 3}": {"a": 2, "b": 3},
    "{<<: [{a: 1}, {a: 2, b: 2}]}": {"a": 1, "b": 2},
    "[&m {a: 1}, {<<: *m, b: 2}]": [{"a": 1}, {"a": 1, "b": 2}],
    '{"<<": {a: 1}}': {"<<": {"a": 1}},
}


@pytest.mark.parametrize("text", VALUES, ids=lambda text: text[:30])
def test_value(text):
    # repr tells True from 1, and 8 from 8.0.
    assert repr(only(f"{HEAD}value: {text}\n").data["value"]) == repr(VALUES[text])


def test_kubectl_reads_the_same_values():
    require("kubectl")
    text = HEAD + "".join(f"v{index}: {value}\n" for index, value in enumerate(VALUES))
    command = ["kubectl", "label", "--local", "-f", "-", "a=b", "-o", "json"]
    output = subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout
    theirs, ours = json.loads(output), only(text).data
    del theirs["metadata"]["labels"]
    assert ours == theirs


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (".inf", "infinite"),
        (".nan", "NaN"),
        ("{~: 1}", "key is empty or null"),
        ("{[a]: 1}", "where a key should"),
        ("[&m {a: 1}, {*m : 1}]", "where a key should"),
        ("{<<: 1}", "merges only a mapping"),
        ("!!int one", "!!int tag"),
        ("!!binary a", "not base64"),
        ("&loop [*loop]", "unknown anchor"),
        (r'"\ud800"', "invalid Unicode"),
    ],
)
def test_value_without_a_json_form(text, cause):
    error = error_of(f"{HEAD}value: {text}\n")
    assert cause in error.message
    assert error.location.line == 4


def test_anchors_end_with_their_document():
    assert "unknown anchor" in error_of(f"{HEAD}a: &x 1\n---\n{HEAD}b: *x\n").message


def test_an_alias_is_a_copy():
    data = only(f"{HEAD}a: &x {{b: [1]}}\nc: *x\n").data
    data["c"]["b"].append(2)
    assert data["a"] == {"b": [1]}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("3.0", 3),
        ("1e3", 1000),
        ("2.5", 2.5),
        ("9" * 25, 1e25),
        (r'"\ud83d\ude00 \ud83d \\ud83d"', "😀 \ufffd \\ud83d"),
        ('"yes"', "yes"),
    ],
)
def test_json_value(text, value):
    document = only(f'{{"apiVersion": "v1", "kind": "A", "value": {text}}}')
    assert repr(document.data["value"]) == repr(value)


def test_json_number_out_of_range():
    text = '{"apiVersion": "v1", "kind": "A", "value": "\\ud83d\\ude00", "n": 1e999}'
    assert "infinite" in error_of(text).message


def test_items_of_a_typed_list_take_its_type():
    text = "apiVersion: apps/v1\nkind: DeploymentList\nitems:\n- metadata: {name: a}\n"
    document = only(text)
    assert (document.api_version, document.kind, document.name) == ("apps/v1", "Deployment", "a")


def test_whatever_holds_objects_as_items_is_a_list():
    assert only(f"{HEAD}items: [{{apiVersion: v1, kind: Pod}}]").kind == "Pod"


def test_a_custom_resource_may_be_called_list():
    assert only(HEAD.replace("Sample", "AllowList")).kind == "AllowList"


@pytest.mark.parametrize("items", ["", "items:", "items: []"])
def test_empty_list(items):
    assert documents(f"apiVersion: v1\nkind: List\n{items}") == []


@pytest.mark.parametrize("lenient", [False, True])
@pytest.mark.parametrize(
    ("items", "cause"),
    [
        ("{}", "must be a list"),
        ("[{apiVersion: v1, kind: List, items: []}]", "List inside a List"),
        ("[{spec: {}}]", "no apiVersion and no kind"),
        ("[{apiVersion: v1, kind: Pod}]\nitems: []", "written twice"),
    ],
)
def test_broken_list(items, cause, lenient):
    assert cause in error_of(f"apiVersion: v1\nkind: List\nitems: {items}", lenient=lenient).message


@pytest.mark.parametrize("text", ["", "\n", "# nothing\n", "---\n---\n", "null\n", "---\n...\n"])
def test_no_objects_is_no_error(text):
    reading = read(text)
    assert (reading.documents, reading.errors) == ([], [])


def test_missing_api_version_is_left_to_the_rules():
    document = only(SERVICE.replace("apiVersion: v1\n", ""))
    assert (document.kind, document.api_version) == ("Service", "")
