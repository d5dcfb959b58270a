"""The profile that a repository's objects and Terraform point to."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reslint.config.load import load_profile
from reslint.config.settings import DEFAULT_PROFILE
from reslint.model.cluster.platforms import platform_of_nodes, platforms
from reslint.sources.source import LoadedTarget

#: These describe other clusters' objects, or hold what must not be read.
_SAY_NOTHING = ("CustomResourceDefinition", "ClusterRole", "Role", "ConfigMap", "Secret")


class ProposedProfile(NamedTuple):
    """A profile, and the sign that speaks for it."""

    name: str
    #: Such as `charts/shop has gp3-csi`. Empty where nothing was seen.
    reason: str = ""


def propose_profile(
    sources: Iterable[LoadedTarget], files: Iterable[tuple[str, str]] = ()
) -> ProposedProfile:
    """`files` are further paths with their text. Charts count as rendered, not by their samples."""
    sources = list(sources)
    for source in sources:
        nodes = [d for d in source.reading.documents if d.kind == "Node" and not d.group]
        if nodes and (platform := platform_of_nodes(nodes)) not in ("", "kapsule"):
            return ProposedProfile(platform, f"{nodes[0].path} has its nodes")
    patterns = {name: facts["in_manifests"] for name, facts in platforms().items()}
    taints = (taint for zone in load_profile(DEFAULT_PROFILE).zones.values() for taint in zone)
    patterns[DEFAULT_PROFILE] = "|".join(re.escape(taint.partition("=")[0]) for taint in taints)
    votes, reasons = Counter[str](), dict[str, str]()
    for where, text in (*_texts(sources), *files):
        for name, pattern in patterns.items():
            if found := re.search(pattern, text):
                votes[name] += 1
                reasons.setdefault(name, f"{where} has {found[0].strip('./')}")
    if not votes:
        return ProposedProfile(DEFAULT_PROFILE)
    # Each of these two also shows the signs of the cloud that it is on.
    special = (name for name in (DEFAULT_PROFILE, "openshift") if name in votes)
    name = next(special, votes.most_common(1)[0][0])
    return ProposedProfile(name, reasons[name])


def _texts(sources: Iterable[LoadedTarget]) -> Iterator[tuple[str, str]]:
    for source in sources:
        for document in source.reading.documents:
            if document.kind not in _SAY_NOTHING:
                where = source.target.name if source.target.is_rendered else document.path
                yield where or document.path, repr(document.data)
