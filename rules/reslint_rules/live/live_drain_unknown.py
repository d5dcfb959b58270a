"""With `--without`: the answer depends on something that the snapshot does not show.

Why: a PersistentVolumeClaim that is not shown may be a disk of this very node, and a custom
scheduler may never place a replacement. A yes would be a guess. The hint says what to fetch.
"""

from collections.abc import Iterator

from reslint import api
from reslint.api import Finding, Scope, rule


@rule("live-drain-unknown", scope=Scope.LIVE, answers_a_drain=True)
def check(cluster: "api.LiveCluster") -> Iterator[Finding]:
    for about, at, unknown, is_decisive in cluster.drain.unknowns if cluster.drain else ():
        if is_decisive:
            message = f"the drain may hang, or cause an outage: {unknown.cause}"
            yield Finding(message, at, unknown.hint, about=about, part=unknown.topic)
