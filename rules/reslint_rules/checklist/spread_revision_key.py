"""The zone constraint of `topologySpreadConstraints` lacks the revision label in `matchLabelKeys`.

StatefulSets, which replace each pod in place, need none.

Why: during a rollout the old pods are counted with the new ones. The total stays even while
the new pods gather in one zone, and when the old ones are gone 2 and 2 has become 1 and 3.

Bad:
    topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector: {matchLabels: {app: web}}
Good:
    topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector: {matchLabels: {app: web}}
        matchLabelKeys: [pod-template-hash]
"""

from collections.abc import Iterator

from reslint.api import Admission, Context, Edit, Finding, Scope, Validation, Workload, rule
from reslint_rules.advice.spreading import binding_spreads, has_zone_anti_affinity, revision_key


@rule("spread-revision-key", scope=Scope.REPLICATED)
def check(workload: Workload, context: Context) -> Iterator[Finding]:
    key = revision_key(workload, context)
    if not key or not context.cluster.has_zones or has_zone_anti_affinity(workload, context):
        return
    binding = binding_spreads(workload, context)
    if binding and not any(spread.per_revision for spread in binding):
        at = binding[0].at["matchLabelKeys"]
        yield Finding(
            f"a rollout can leave the zones uneven: without {key} in matchLabelKeys, the zone"
            " spread counts old and new pods together",
            at,
            f"Add {key} to the constraint's matchLabelKeys.",
            fix=[Edit("append", at, key)],
            is_cause=workload.ceiling == workload.floor
            and context.simulator.survival(workload).only_drifts,
        )


@check.at_admission
def _in_cel(context: Context) -> Admission:
    from reslint.policy import cel

    cluster = context.cluster
    if not cluster.has_zones:
        return Admission()
    lacks_key = cel.let(
        f"""w.kind == 'Deployment' && !{cel.has_zone_anti_affinity(cluster)} && size(binding) > 0
            && !binding.exists(s, 'pod-template-hash' in s.matchLabelKeys)""",
        binding=cel.binding_spreads(cluster),
    )
    message = (
        "a rollout can leave the zones uneven."
        " Add pod-template-hash to the zone spread's matchLabelKeys."
    )
    hidden = cel.whole(cel.lacks_zone_spread(cluster))
    return Admission([Validation(cel.whole(lacks_key), message, hidden=hidden)])
