"""InterPodAffinity: how required podAffinity and podAntiAffinity terms filter nodes."""

from collections.abc import Collection, Iterable, Sequence

from reslint.simulate.scheduling.filters import DomainOf, Filter, NodeT


def pod_affinity(
    terms: Sequence[DomainOf[NodeT]], matching: Collection[NodeT], *, self_match: bool
) -> Filter[NodeT]:
    """A node passes if, for each term, its domain holds a pod that matches ALL the terms.

    `matching` are the nodes of such pods. While no domain holds any, a pod that matches all its
    own terms needs only a node with their labels: otherwise the first could never start.
    """
    occupied = [(domain_of, set(map(domain_of, matching)) - {None}) for domain_of in terms]
    if self_match and not any(domains for _, domains in occupied):
        return lambda node: all(domain_of(node) is not None for domain_of in terms)
    return lambda node: all(domain_of(node) in domains for domain_of, domains in occupied)


def pod_anti_affinity(domain_of: DomainOf[NodeT], conflicting: Iterable[NodeT]) -> Filter[NodeT]:
    """A node passes if its domain holds no conflicting pod, or if it lacks the term's label.

    `conflicting` are the nodes of the pods that the new pod's term matches, or whose own term
    matches the new pod: anti-affinity binds both sides.
    """
    occupied = set(map(domain_of, conflicting)) - {None}
    return lambda node: domain_of(node) not in occupied
