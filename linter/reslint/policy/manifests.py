"""The policies and their bindings.

They are always the same four objects, whatever the config and the action. So applying a new
export replaces all of the last one, and nothing stale is left to deny.
"""

import io
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, walk_tree

from reslint.policy.expressions import expressions
from reslint.policy.patterns import has_wildcard, matches_any, name_regex
from reslint.policy.plan import ExportPlan

LABEL = ("app.kubernetes.io/managed-by", "reslint")

_POLICY = "ValidatingAdmissionPolicy"
#: No subresource is named, so `scale`, `status` and evictions never reach a policy.
_RESOURCES = {"apps": ["deployments", "statefulsets"], "policy": ["poddisruptionbudgets"]}


def manifests(plan: ExportPlan) -> list[dict[str, Any]]:
    objects = []
    for name, errors in (("reslint-errors", True), ("reslint-warnings", False)):
        # A fault of ours must never refuse a request.
        policy = {"failurePolicy": "Ignore", **_matching(plan), **expressions(plan, errors=errors)}
        action = "Deny" if errors and plan.denies else "Warn"
        binding = {"policyName": name, "validationActions": [action]}
        objects += [_object(_POLICY, name, policy), _object(f"{_POLICY}Binding", name, binding)]
    return objects


def as_yaml(objects: list[dict[str, Any]]) -> str:
    writer, stream = YAML(), io.StringIO()
    writer.explicit_start = True
    writer.width = 1 << 30  # Never fold a line.
    walk_tree(objects)  # Text of several lines becomes a literal block.
    writer.dump_all(objects, stream)
    return stream.getvalue()


def _object(kind: str, name: str, spec: dict[str, Any]) -> dict[str, Any]:
    return {
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": kind,
        "metadata": {"name": name, "labels": dict([LABEL])},
        "spec": spec,
    }


def _matching(plan: ExportPlan) -> dict[str, Any]:
    # Quoted, because kubectl would read a namespace called `no` as a boolean.
    names = [DoubleQuotedScalarString(n) for n in plan.excluded_namespaces if not has_wildcard(n)]
    patterns = map(name_regex, filter(has_wildcard, plan.excluded_namespaces))
    others = {"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": names}
    rules = [
        {
            "apiGroups": [group],
            "apiVersions": ["v1"],
            "operations": ["CREATE", "UPDATE"],
            "resources": list(resources),
            "scope": "*",
        }
        for group, resources in _RESOURCES.items()
    ]
    is_excluded = matches_any("request.namespace", patterns)
    return {
        # The server's defaults are spelt out, or every apply would look like a change.
        "matchConstraints": {
            "matchPolicy": "Equivalent",
            "namespaceSelector": {"matchExpressions": [others]},
            "objectSelector": {},
            "resourceRules": rules,
        },
        "matchConditions": [{"name": "namespace-is-not-excluded", "expression": f"!{is_excluded}"}],
    }
