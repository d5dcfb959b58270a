"""What the engine is given: releases that have been read, each on its cluster."""

from typing import NamedTuple

from reslint.errors import InputError
from reslint.model.cluster.nodes import Cluster
from reslint.model.release import Release
from reslint.simulate.simulator import Simulator
from reslint.sources.source import LoadedTarget


class LoadedRelease(NamedTuple):
    """One release, with its source and its cluster, ready for the rules."""

    source: LoadedTarget
    release: Release
    cluster: Cluster
    simulator: Simulator


class Assembly(NamedTuple):
    """All the releases of one run, and what there is to say about reading them."""

    releases: list[LoadedRelease]
    errors: list[InputError]
    notes: list[str]
    #: Files in folders that hold no Kubernetes object.
    passed_over: int
    #: The config has other releases, so a waiver that matches nothing here may still be of use.
    is_partial: bool = True
