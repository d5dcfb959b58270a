"""What a workload asks of the scheduler that the simulator does not model."""

from collections.abc import Iterator

from reslint.model.cluster import Cluster
from reslint.model.workload import Doubt, Workload
from reslint.simulate.neighbours import NOBODY, Neighbours
from reslint.simulate.traits import required_terms

_CHECK = "Check where the pods stand with reslint verify."


def find_doubts(workload: Workload, cluster: Cluster, neighbours: Neighbours) -> Iterator[Doubt]:
    pod, spec = workload.pod, workload.pod.fields.spec
    if pod.scheduler:
        message = f"the scheduler {pod.scheduler} may place the pods anywhere"
        yield Doubt(spec["schedulerName"], message, _CHECK)
        return
    if spec["schedulingGates"].value:
        message = "the pods stay Pending until something removes their scheduling gates"
        yield Doubt(spec["schedulingGates"], message, _CHECK)
    if spec["resourceClaims"].value:
        message = "the pods claim devices, and nothing tells which nodes have them"
        yield Doubt(spec["resourceClaims"], message, _CHECK)
    hard = [(one.at, one.topology_key) for one in pod.spreads if one.hard]
    hard += [(t.at, t.topology_key) for t in pod.affinity + pod.anti_affinity if t.required]
    for at, key in hard:
        if not cluster.describes(key):
            message = f"nothing tells which nodes carry the label {key}, so pods may stay Pending"
            hint = "Describe the nodes with --nodes, or with labels under cluster.pools."
            yield Doubt(at["topologyKey"], message, hint)
    strangers = [term for term in required_terms(pod.affinity, cluster) if not term.selects_self]
    if strangers and neighbours.sought(workload) == NOBODY:
        wanted = strangers[0].selector or "no selector"
        message = f"the pods must run beside pods with {wanted}, which are not in this release"
        hint = "List the manifests of those pods under cluster.objects."
        yield Doubt(strangers[0].at, message, hint)
