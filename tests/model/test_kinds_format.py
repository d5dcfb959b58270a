"""The format of descriptions: its schema, its documented examples, and objects of any shape."""

import json
import random
import re

import jsonschema
import pytest

import reslint_schemas
from reslint.errors import InputError
from reslint.model.kinds.description import shipped_kinds, steps
from reslint.read.root import RootFolder
from reslint.sources.config import load_config
from tests.model.kinds_support import only, other, release
from tests.support import ROOT

SCHEMA = reslint_schemas.load("kind.schema")
INDEX = reslint_schemas.load("operators/index")
SHIPPED = [*reslint_schemas.load("kinds"), *(k for group in INDEX for k in shipped_kinds(group))]
MANUAL = (ROOT / "docs/guides/operators.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)
ODD_VALUES = (None, "", "x", "{name}", True, -1, 0, 7, 1.5, [], {}, [None, 1, [], {}], {"a": [1]})


def settings_of(text, folder):
    path = folder / ".reslint.yaml"
    path.write_text(text)
    return load_config(RootFolder("."), str(path)).settings


def custom(group, kind, spec):
    return other(f"{group}/v1", kind, spec, "x")


def test_the_shipped_descriptions_follow_the_schema():
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    validator = jsonschema.Draft202012Validator(SCHEMA)
    assert [error.message for entry in SHIPPED for error in validator.iter_errors(entry)] == []


def test_the_index_lists_every_operators_kinds():
    files = (ROOT / "schemas/reslint_schemas/operators").glob("*.*.json")
    assert {file.stem: [k["kind"] for k in shipped_kinds(file.stem)] for file in files} == INDEX


def test_every_key_is_described_and_in_the_manual():
    for key, schema in SCHEMA["properties"].items():
        assert schema["description"]
        assert f"`{key}`" in MANUAL


def test_the_example_with_a_template(tmp_path):
    app = custom("apps.example.com", "WebApp", "size: 4, podTemplate: {metadata: {labels: {a: b}}}")
    topic = custom("apps.example.com", "Topic", "replicas: 3")
    workload = only(app, topic, settings=settings_of(EXAMPLES[0], tmp_path))
    assert (workload.floor, workload.pod.written_labels) == (4, {"a": "b"})


def test_the_example_with_an_operator(tmp_path):
    cache = custom("cache.example.com", "Cache", "onePerNode: true, priority: high")
    workload = only(cache, settings=settings_of(EXAMPLES[1], tmp_path))
    assert (workload.quorum.voters, workload.budgets[0].allowed()) == (3, 1)
    assert (workload.pod.anti_affinity[0].required, workload.pod.priority_class) == (True, "high")
    assert str(workload.pod.fields.tolerations) == "spec.scheduling.tolerations"
    assert str(workload.advice["host-anti-affinity"].at) == "spec.onePerNode"


def test_an_entry_replaces_the_shipped_one(tmp_path):
    settings = settings_of("kinds: [{group: postgresql.cnpg.io, kind: Cluster}]", tmp_path)
    assert not release(custom("postgresql.cnpg.io", "Cluster", ""), settings=settings).workloads


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("replica: spec.size", "replicas"),
        ("replicas: 3", "must be text or a list"),
        ("budgets: [{when: {spec.a: {sett: true}}}]", "unknown key"),
        ("components: [{name: a, pod: {toleration: spec.a}}]", "tolerations"),
    ],
)
def test_a_faulty_description_is_explained(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        settings_of(f"kinds: [{{group: a.b, kind: C, {keys}}}]", tmp_path)


@pytest.mark.parametrize("description", SHIPPED, ids=lambda entry: entry["kind"])
def test_no_shape_of_any_field_raises(description):
    paths = sorted(set(re.findall(r"\bspec(?:\.\w+)+", json.dumps(description)))) or ["spec"]
    chance = random.Random(1)
    for _ in range(60):
        data = {}
        for path in chance.sample(paths, min(len(paths), 6)):
            keys = steps(path)
            put(data, keys[: chance.randint(min(2, len(keys)), len(keys))], chance)
        version = f"{description['group']}/v1".lstrip("/")
        data |= {"apiVersion": version, "kind": description["kind"], "metadata": {"name": "x"}}
        made = release(json.dumps(data))
        assert made.kinds.describe(made.documents[0]) is description
        assert all(workload.floor >= 0 for workload in made.all_workloads)


def put(data, keys, chance):
    for key in keys[:-1]:
        if not isinstance(data.get(key), dict):
            data[key] = {}
        data = data[key]
    data[keys[-1]] = json.loads(json.dumps(chance.choice(ODD_VALUES)))
