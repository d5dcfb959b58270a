"""A waiver has expired, matches nothing, or cannot be applied.

An entry under `workloads` that matches nothing is reported too. Only a run that covers all the
config's targets can tell that. A waiver that a PodDisruptionBudget needs in order to pass
`reslint policy` is not stale.

Why: a waiver that outlives its cause will hide the next real finding.

Bad:
    metadata:
      annotations: {reslint/ignore: replicas-even}
Good:
    metadata:
      annotations: {}
"""

from collections.abc import Iterator

from reslint.api import Context, Finding, Scope, Severity, UnusedWaiver, rule, suggestion


@rule("stale-waiver", severity=Severity.WARNING, scope=Scope.WAIVER)
def check(waiver: UnusedWaiver, context: Context) -> Iterator[Finding]:
    rule_id, at, names, state = waiver.rule_id, waiver.at, waiver.names, waiver.state
    if state == "expired":
        message = f"the waiver of {rule_id} for {names} no longer applies: it expired on {at.text}"
        hint = "Fix what it waived, or set a later date."
    elif state == "no-reason":
        message = f"{rule_id} is not waived: reslint/ignore needs a reason"
        hint = "Add the annotation reslint/reason."
    elif state == "unknown-rule":
        close = suggestion(rule_id, context.severities)
        message = f"nothing is waived: reslint/ignore names unknown rule {rule_id}{close}"
        hint = "Use an id that reslint rules lists."
    elif state == "no-workload":
        message = f"the entry for {names} under workloads matches nothing"
        hint = "Correct its name, or remove it."
    else:
        message = f"the waiver of {rule_id} for {names} matches nothing"
        hint = "Remove it."
    yield Finding(message, at, hint, about=waiver.about, part=f"{rule_id} {names}")
