"""Skipping the schemas of CRDs changes nothing but the time."""

import pytest

from reslint.read.parse import crd
from tests.read.samples import SERVICE, documents, only, place
from tests.support import corpus_files

SCHEMA = """\
    schema:
      openAPIV3Schema:
# a comment, and an empty line

        type: object
"""
CRD = f"""\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: samples.example.com
spec:
  versions:
  - name: v1
{SCHEMA}    served: true
  - {SCHEMA.lstrip()}    name: v2
  conversion:
    strategy: Webhook
"""
SPEC = {
    "versions": [{"name": "v1", "served": True}, {"name": "v2"}],
    "conversion": {"strategy": "Webhook"},
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_schemas_are_not_parsed_and_lines_stay_true(newline):
    text = f"{CRD.replace('object', '[ unclosed')}---\n{SERVICE}".replace("\n", newline)
    definition, service = documents(text)
    assert definition.data["spec"] == SPEC
    assert place(definition, "spec", "conversion", "strategy") == (21, 5)
    assert place(service) == (23, 1)


def test_lookalike_in_an_annotation_is_kept():
    note = "  annotations:\n   note: |\n" + SCHEMA.replace("# a", "      # a")
    document = only(CRD.replace("metadata:\n", f"metadata:\n{note}"))
    assert "type: object" in document.data["metadata"]["annotations"]["note"]
    assert document.data["spec"] == SPEC


def test_other_kinds_keep_their_schemas():
    document = only(CRD.replace("kind: ", "kind: Not"))
    assert document.data["spec"]["versions"][0]["schema"] == {"openAPIV3Schema": {"type": "object"}}


def test_anchor_inside_a_schema():
    text = CRD.replace("object", "&word Webhook").replace("strategy: Webhook", "strategy: *word")
    assert only(text).data["spec"] == SPEC


@pytest.mark.parametrize("path", corpus_files(), ids=lambda path: path.stem)
def test_public_chart(path, monkeypatch):
    def summary():
        found = documents(path.read_bytes())
        return [(d.data, d.template, d.locate(("spec", "versions", 0, "served"))) for d in found]

    skipped = summary()
    assert skipped
    if any(data["kind"] == crd.KIND for data, _, _ in skipped):
        monkeypatch.setattr(crd, "parse_without_schemas", lambda *_: None)
        assert summary() == skipped
