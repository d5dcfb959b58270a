"""What one edit does to a cluster on which it changes several targets at once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from reslint.fix.plan.regressions import Regression, regressions
from reslint.fix.plan.result import AffectedTarget
from reslint.fix.state import Linter, ReleaseState
from reslint.project.members import cluster_key
from reslint.record import replace


def joint_regressions(
    before: ReleaseState, after: ReleaseState, others: Iterable[AffectedTarget], lint: Linter
) -> Iterator[Regression]:
    """Each target was proven beside the others as they were, but they take the same free room.

    `others` is read only if the run knows the nodes of some cluster that targets share.
    """
    if not any(each and each.share_known_nodes for each in (lint.neighbours, lint.other_configs)):
        return
    clusters = defaultdict(list)
    for each in (AffectedTarget(lint.name_of(after.source.target), before, after), *others):
        target = each.after.source.target
        if target.settings.cluster.are_nodes_known:
            clusters[lint.for_target(target).config.path, cluster_key(target)].append(each)
    for sharing in (sharing for sharing in clusters.values() if len(sharing) > 1):
        sources = [each.after.source for each in sharing]
        own = lint.for_target(sources[0].target)
        together = replace(own, neighbours=own.neighbours and own.neighbours.updated(sources))
        for name, earlier, alone in sharing:
            for found in regressions(earlier, earlier, together(alone.source), lint.consent):
                yield Regression(f"with every target that it changes, in {name} {found.reason}")
