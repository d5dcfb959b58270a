"""Vault on Raft storage has no `retry_join`.

Why: a pod that starts with an empty volume stays outside the cluster until
someone joins it by hand, so there are fewer voters than pods. A script or a
sidecar that joins the pod counts as well.

Bad:
    storage "raft" {
      path = "/vault/data"
    }
Good:
    storage "raft" {
      path = "/vault/data"
      retry_join { leader_api_addr = "http://vault-0.vault-internal:8200" }
      retry_join { leader_api_addr = "http://vault-1.vault-internal:8200" }
      retry_join { leader_api_addr = "http://vault-2.vault-internal:8200" }
    }
"""

from collections.abc import Iterator

from reslint.api import Context, Finding, Scope, Severity, Workload, rule


@rule(
    "quorum-join",
    severity=Severity.WARNING,
    scope=Scope.REPLICATED,
    ci_only="needs the ConfigMaps",
)
def check(workload: Workload, context: Context) -> Iterator[Finding]:
    if (gaps := context.vault_gaps(workload)) and (gap := gaps.join):
        yield Finding(
            "a new pod does not vote until someone joins it by hand: Vault has no retry_join",
            at=gap.at,
            hint=f'Add a retry_join block for each pod to storage "raft" in {gap.file}.',
        )
