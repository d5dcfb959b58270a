"""Vault on Raft storage has no `seal` stanza.

Why: a pod that is moved or restarted stays sealed, and does not vote, until
someone enters the keys. Two drains in a row then cost three voters their
majority. `VAULT_SEAL_TYPE`, or a sidecar that unseals the pod, counts as well.

Bad:
    storage "raft" { path = "/vault/data" }
Good:
    storage "raft" { path = "/vault/data" }
    seal "transit" { address = "https://keys.example:8200" }
"""

from collections.abc import Iterator

from reslint.api import Context, Finding, Scope, Severity, Workload, count, rule

_FLAWS = {
    "": ("Vault has no seal stanza", "Add a seal stanza (a KMS, or transit) to"),
    "disabled": ("Vault's seal stanza is disabled", "Remove `disabled` from the seal stanza in"),
    "shamir": ("Vault's seal is shamir", "Use a KMS or transit seal in"),
}


@rule(
    "quorum-unseal",
    severity=Severity.WARNING,
    scope=Scope.REPLICATED,
    ci_only="needs the ConfigMaps",
)
def check(workload: Workload, context: Context) -> Iterator[Finding]:
    if workload.quorum and (gaps := context.vault_gaps(workload)) and (gap := gaps.unseal):
        spare = workload.quorum.tolerates
        drains = f"{count(spare + 1, 'drain')} in a row cost" if spare else "one drain costs"
        cause, remedy = _FLAWS[gap.flaw]
        yield Finding(
            f"a moved pod stays sealed, so {drains} the majority: {cause}",
            at=gap.at,
            hint=f"{remedy} {gap.file}, and migrate the seal.",
        )
