"""A real API server with exported policies, and what it says of an object."""

import contextlib
import copy
import re
import time
from typing import NamedTuple

import yaml
from click.testing import CliRunner

from conformance.api import collection
from conformance.processes import Processes
from reslint.cli.group import cli
from reslint.engine.registry import all_rules
from tests.manifests import deployment

ADMISSION = "/apis/admissionregistration.k8s.io/v1"
POLICY = "ValidatingAdmissionPolicy"
_PATHS = {
    POLICY: f"{ADMISSION}/validatingadmissionpolicies",
    f"{POLICY}Binding": f"{ADMISSION}/validatingadmissionpolicybindings",
}
_IGNORE_ALL = {"reslint/ignore": ",".join(all_rules()), "reslint/reason": "older than the policies"}
_PREAMBLE = re.compile(
    r".*ValidatingAdmissionPolicy '\S+' with binding '\S+'(?: denied request)?: "
)


def export(*args):
    result = CliRunner().invoke(cli, ["policy", *map(str, args)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def eventually(condition, patience=120):
    """Policies take effect about a second after they are stored."""
    deadline = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.5)
    return result


class Answer(NamedTuple):
    #: By rule id, what was said.
    denied: dict[str, str]
    warned: dict[str, str]

    @property
    def rules(self):
        return {*self.denied, *self.warned}


SILENCE = Answer({}, {})


def _by_rule(texts):
    said = {}
    for text in filter(_PREAMBLE.match, texts):
        for piece in _PREAMBLE.sub("", text).split(" | "):
            rule, _, message = piece.partition(": ")
            if rule in all_rules():
                said[rule] = message
            else:
                assert "reslint/reason" in piece, f"a CEL error, or a message with no rule: {text}"
    return said


def moved(obj, namespace):
    return {**obj, "metadata": {**obj["metadata"], "namespace": namespace}}


def _succeeding(stored, obj):
    version = stored["metadata"]["resourceVersion"]
    return {**obj, "metadata": {**obj["metadata"], "resourceVersion": version}}


def path_of(obj):
    return collection(obj["kind"], obj["metadata"]["namespace"])


class Server:
    def __init__(self, plane):
        self.plane = plane
        self.api = plane.api

    def add_namespace(self, name):
        self.api.create(
            {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}, [409]
        )

    def install(self, namespace, *args):
        """Policies for this namespace alone, made to show a CEL error rather than hide it."""
        self.add_namespace(namespace)
        for obj in yaml.safe_load_all(export(*args)):
            obj["metadata"] = {"name": f"{obj['metadata']['name']}-{namespace}"}
            spec = obj["spec"]
            if obj["kind"] == POLICY:
                spec["failurePolicy"] = "Fail"
                only = {"kubernetes.io/metadata.name": namespace}
                spec["matchConstraints"]["namespaceSelector"]["matchLabels"] = only
            else:
                spec["policyName"] += f"-{namespace}"
            self.api.call("POST", f"{_PATHS[obj['kind']]}?fieldValidation=Strict", obj)

    def await_policies(self, namespace):
        """Until both the policy of the errors and that of the warnings answer."""
        canary = moved(deployment(1, affinity={}), namespace)
        eventually(lambda: self.dry_run(canary).rules >= {"host-anti-affinity", "replicas-min"})

    def type_warnings(self):
        """By policy, once the controller has checked them all."""

        def checked():
            policies = self.api.call("GET", _PATHS[POLICY])["items"]
            return all("typeChecking" in one["status"] for one in policies) and policies

        # It is this controller, not the API server, that type-checks. It is costly to leave on.
        with contextlib.ExitStack() as stack:
            Processes(stack).spawn(
                "kube-controller-manager",
                f"--kubeconfig={self.plane.kubeconfig}",
                "--controllers=validatingadmissionpolicy-status-controller",
                "--secure-port=0",
                "--leader-elect=false",
            )
            return {
                one["metadata"]["name"]: one["status"]["typeChecking"].get("expressionWarnings", [])
                for one in eventually(checked, patience=400)
            }

    def dry_run(self, obj):
        """None if the object is not valid."""
        return self.ask("POST", f"{path_of(obj)}?dryRun=All&fieldValidation=Strict", obj)

    def refusal(self, obj):
        """All that the policy says in refusing it."""
        response = self.api.request("POST", f"{path_of(obj)}?dryRun=All", obj)
        return _PREAMBLE.sub("", response.body["message"])

    def update(self, old, new):
        """A dry run of the change to `new`, from an `old` that was there before the policies."""
        path = f"{path_of(old)}/{old['metadata']['name']}"
        waived = copy.deepcopy(old)
        waived["metadata"]["annotations"] = _IGNORE_ALL
        stored = self.api.create(waived)
        try:
            stored = self.api.call("PUT", path, _succeeding(stored, old))
            return self.ask("PUT", f"{path}?dryRun=All", _succeeding(stored, new))
        finally:
            self.api.call("DELETE", path)

    def ask(self, method, path, body):
        response = self.api.request(method, path, body)
        denied = _by_rule([response.body.get("message", "")])
        if not response.ok and not denied:
            assert response.status in (400, 422), response.body
            return None
        return Answer(denied, _by_rule(response.warnings))
