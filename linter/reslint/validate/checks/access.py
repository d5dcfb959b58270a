"""Webhooks, roles and the definitions of custom resources."""

from reslint.validate.checks.registry import checks, exactly_one
from reslint.validate.faults import Fault, Faults, Struct, forbidden, missing, repeats
from reslint.wording import shortened

_one_address = exactly_one("service", "url")


@checks("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
def _webhooks(configuration: Struct, _minor: int) -> Faults:
    return repeats(configuration, "webhooks", "name")


@checks("MutatingWebhook", "ValidatingWebhook")
def _webhook(webhook: Struct, _minor: int) -> Faults:
    if webhook["name"].count(".") < 2:
        text = "must be a domain of at least three parts"
        yield Fault(("name",), text, "Write it like pods.example.com.")
    if not {"v1", "v1beta1"} & set(webhook["admissionReviewVersions"]):
        yield Fault(("admissionReviewVersions",), "must include v1 or v1beta1", "Add v1.")


@checks("WebhookClientConfig")
def _client(config: Struct, minor: int) -> Faults:
    yield from _one_address(config, minor)
    if config.get("url") and not config["url"].lower().startswith("https://"):
        yield Fault(("url",), "must start with https://", "Serve the webhook over TLS.")


@checks("RuleWithOperations")
def _webhook_rule(rule: Struct, _minor: int) -> Faults:
    for key in ("apiGroups", "apiVersions", "operations"):
        if "*" in rule[key] and len(rule[key]) > 1:
            yield Fault((key,), "cannot have other items beside *", "Keep only *.")


@checks("PolicyRule")
def _policy_rule(rule: Struct, _minor: int) -> Faults:
    for key in ("apiGroups", "resources"):
        if not rule.get("nonResourceURLs"):
            if not rule.get(key):
                yield missing(key, when="in a rule for resources")
        elif rule.get(key):
            yield forbidden(key, when="beside nonResourceURLs")


@checks("ClusterRoleBinding")
def _cluster_binding(binding: Struct, _minor: int) -> Faults:
    if binding["roleRef"]["kind"] == "Role":
        text = "must be ClusterRole in a ClusterRoleBinding"
        yield Fault(("roleRef", "kind"), text, "Bind a Role with a RoleBinding.")
    for index, subject in enumerate(binding.get("subjects") or ()):
        if subject["kind"] == "ServiceAccount" and not subject.get("namespace"):
            yield missing("subjects", index, "namespace", when="for a ServiceAccount")


@checks("CustomResourceDefinition")
def _definition(definition: Struct, _minor: int) -> Faults:
    spec, name = definition["spec"], (definition.get("metadata") or {}).get("name")
    expected = f"{spec['names']['plural']}.{spec['group']}"
    if name and name != expected:
        text = f"must be {shortened(expected)}"
        yield Fault(("metadata", "name"), text, "Name it after its plural and its group.")
    if sum(bool(version.get("storage")) for version in spec["versions"]) != 1:
        text = "must have exactly one storage version"
        yield Fault(("spec", "versions"), text, "Set storage: true on one version only.")
