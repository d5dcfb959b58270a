"""Takes the stored snapshots afresh: python -m tests.live.record"""

from conformance.snapshot import running_case
from tests.support import FIXTURES

SNAPSHOTS = FIXTURES / "snapshots"


def main():
    with running_case(SNAPSHOTS / "case") as case:
        (SNAPSHOTS / "steady.yaml").write_text(case.snapshot())
        case.cluster.nodes.dead.add("par2-0")
        case.cluster.nodes.set_health("par2-0", alive=False)
        # At once, while its pods and their budgets may still claim to be healthy.
        (SNAPSHOTS / "node-down.yaml").write_text(case.snapshot())


if __name__ == "__main__":
    main()
