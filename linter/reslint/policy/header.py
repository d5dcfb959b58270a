"""The comment that opens the output: what is enforced, what stays in CI, and why."""

from collections.abc import Container, Iterable, Iterator
from textwrap import wrap

from reslint.policy.applicability import holds_everywhere
from reslint.policy.manifests import LABEL
from reslint.policy.plan import ExportedRule, ExportPlan
from reslint.printable import printable
from reslint.rule import Scope
from reslint.sources.config import Config

_WIDTH = 98
_REASON_BY_SCOPE = {
    Scope.RELEASE: "needs the other objects of the release",
    Scope.CLUSTER: "needs everything that runs on the cluster",
    Scope.WAIVER: "judges the waivers, not an object",
    Scope.CHANGE: "needs the base revision and a simulation",
    Scope.LIVE: "needs the running pods",
}


def header(plan: ExportPlan, config: Config) -> str:
    profile, action = config.settings.profile.name, "deny" if plan.denies else "warn"
    silent = (e.rule.id for e in plan.exported if not (e.admission.validations or e.admission.gap))
    tested = (exported for exported in plan.exported if exported.admission.validations)
    enforced = {e.rule.id: _effect(e, plan) + _kinds_covered(e) for e in tested}
    lines = [
        f"Made by reslint policy --action {action}, for the profile {profile}.",
        "An update that adds no new violation passes, and scaling is never refused.",
        *_wrapped(f"Excluded namespaces: {', '.join(plan.excluded_namespaces)}.", ""),
        "To remove it all:",
        "  kubectl delete validatingadmissionpolicybindings,validatingadmissionpolicies \\",
        f"    -l {'='.join(LABEL)}",
        *_section("Enforced at admission:", map(": ".join, enforced.items())),
        *_section("In CI only:", _in_ci_only(plan)),
        *_section("Nothing to test on this cluster:", silent),
        *_section("About the config:", _about_the_config(plan, config, enforced)),
    ]
    return "".join(f"# {line}".rstrip() + "\n" for line in lines)


def _section(title: str, entries: Iterable[str]) -> list[str]:
    lines = [line for entry in entries for line in _wrapped(entry, "  ")]
    return ["", title, *lines] if lines else []


def _wrapped(text: str, indent: str) -> list[str]:
    # YAML refuses some characters even in a comment.
    plain = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in printable(text))
    return wrap(
        plain,
        _WIDTH,
        initial_indent=indent,
        subsequent_indent=f"{indent}    ",
        break_on_hyphens=False,
    )


def _kinds_covered(exported: ExportedRule) -> str:
    """A rule of another scope may be meant for kinds that the policies never see."""
    if exported.rule.scope in (Scope.REPLICATED, Scope.SERVICE):
        return ""
    kinds = (
        "PodDisruptionBudgets" if exported.admission.on_budgets else "Deployments and StatefulSets"
    )
    return f"; on {kinds} only"


def _effect(exported: ExportedRule, plan: ExportPlan) -> str:
    validations = exported.admission.validations
    reason = next((v.only_warns for v in validations if v.only_warns), "")
    if not any(map(exported.is_error, validations)):
        return f"only warns, {reason}" if reason else "warns"
    effect = "denies" if plan.denies else "warns, and denies with --action deny"
    return f"{effect}; only warns {reason}" if reason else effect


def _in_ci_only(plan: ExportPlan) -> Iterator[str]:
    by_reason: dict[str, list[str]] = {}
    for rule in plan.ci_only:
        reason = rule.ci_only or _REASON_BY_SCOPE.get(rule.scope, "it carries no CEL")
        by_reason.setdefault(reason, []).append(rule.id)
    for reason, rules in by_reason.items():
        yield f"{', '.join(rules)}: {reason}"
    for exported in plan.exported:
        if gap := exported.admission.gap:
            extent = ", in part" if exported.admission.validations else ""
            yield f"{exported.rule.id}{extent}: {gap}"


def _about_the_config(plan: ExportPlan, config: Config, enforced: Container[str]) -> Iterator[str]:
    bound = "is left out: admission cannot tell that an object is of the target"
    for waiver in config.settings.waivers:
        if not (rules := [rule for rule in waiver.rules if rule in enforced]):
            continue
        what = f"The waiver of {', '.join(rules)} for {waiver.object} ({waiver.reason})"
        if waiver.has_expired(plan.today):
            yield f"{what} is left out: it expired on {waiver.until}."
        elif not holds_everywhere(waiver):
            yield f"{what} {bound} {waiver.target}."
        elif waiver.until:
            yield f"{what} ends on {waiver.until}, but holds here until you export again."
    for entry in config.settings.workloads:
        if not holds_everywhere(entry):
            yield f"The entry of workloads for {entry.object} {bound} {entry.target}."
    for target in config.targets:
        keys = ("profile", "kubernetes", "cluster", "rules")
        if own := [key for key in keys if target.at is not None and target.at[key]]:
            yield f"What the target {target.name} sets for itself is left out: {', '.join(own)}."
    if config.baseline:
        yield "The baseline is left out: what is already in the cluster passes until it is deleted."
