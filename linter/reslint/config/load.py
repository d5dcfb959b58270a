"""Lays the config over the profile, a target over the config, and the flags over all."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import reslint_schemas
from reslint.config.entries import one_or_more, path_in_config, read_waiver, read_workload_setting
from reslint.config.settings import (
    ALLOW_COMMANDS_VARIABLE,
    DEFAULT_KUBERNETES,
    DEFAULT_PROFILE,
    NO_CACHE_VARIABLE,
    OFFLINE_VARIABLE,
    ClusterSettings,
    FixSettings,
    Flags,
    Profile,
    Settings,
)
from reslint.config.versions import shipped_versions
from reslint.errors import InputError
from reslint.read.document import Field
from reslint.read.root import RootFolder
from reslint.record import replace
from reslint.wording import either, listed, suggestion


def profile_names() -> list[str]:
    return list(reslint_schemas.load("profiles"))


def load_profile(name: str) -> Profile:
    if name not in profile_names():
        hint = suggestion(name, profile_names()) or f"; use {either(profile_names())}"
        raise InputError(f"unknown profile {name}{hint}")
    return Profile(name, **reslint_schemas.load("profiles")[name])


def read_settings(
    folder: RootFolder,
    layers: Sequence[Field],
    flags: Flags,
    names: Sequence[str],
    named_by_source: str | None = None,
) -> Settings:
    """`layers` is the config's top level, then a target's entry; `names` are the targets'.

    A cluster that a source names, and `clusters` lacks, is described as the top-level one is.
    """
    root = layers[0]
    if any(entry["cluster"].text for entry in layers[1:]):
        named_by_source = None
    name = _cluster_name(layers, named_by_source or (flags.cluster if len(layers) == 1 else None))
    called = named_by_source or name
    if flags.cluster not in (None, called):  # The flags describe the cluster that was chosen.
        flags = flags._replace(profile=None, nodes=None, kubernetes=None, namespace=None)
    described = root["clusters"][name] if name else None
    # A named cluster's profile and version win over the top level's, and lose to a target's.
    with_cluster = layers if described is None else [root, described, *layers[1:]]
    named = flags.profile or _last(with_cluster, "profile").text
    profile = load_profile(named or DEFAULT_PROFILE)
    configured = (root["fix"][key].as_written or None for key in FixSettings._fields)
    is_cache_off = flags.no_cache or os.environ.get(NO_CACHE_VARIABLE) == "1"
    kubernetes, patch = _kubernetes(flags.kubernetes, _last(with_cluster, "kubernetes"))
    return Settings(
        profile=profile,
        root=folder,
        is_profile_assumed=not named,
        kubernetes=kubernetes,
        kubernetes_patch=patch,
        namespace=flags.namespace or _last(layers, "namespace").text or None,
        cluster=replace(_cluster(layers, name, flags), name=called),
        rules=_rules(profile, layers),
        workloads=tuple(read_workload_setting(entry, names) for entry in root["workloads"]),
        waivers=tuple(read_waiver(entry, names) for entry in root["waivers"]),
        kinds=tuple(entry.value for entry in root["kinds"]),
        stores=_stores(root["stores"]),
        fix=FixSettings(*(flag or own for flag, own in zip(flags.fix, configured, strict=True))),
        allow_commands=_allows_commands(flags),
        is_offline=flags.offline or os.environ.get(OFFLINE_VARIABLE) == "1",
        reuse="within a run" if is_cache_off else "between runs",
        # The user's own data stores may be judged on any setting.
        reads_secrets=flags.reads_secrets or bool(root["stores"].value),
    )


def _stores(entries: Field) -> tuple[Mapping[str, Any], ...]:
    if not entries:
        return ()
    from reslint.config.stores import read_stores

    return read_stores(entries)


def _allows_commands(flags: Flags) -> bool:
    variable = os.environ.get(ALLOW_COMMANDS_VARIABLE)
    if flags.allow_commands is None:
        return variable == "1"
    return flags.allow_commands is True and variable != "never"


def _last(layers: Sequence[Field], key: str) -> Field:
    return next((layer[key] for layer in reversed(layers) if layer[key]), layers[0][key])


def _kubernetes(flag: str | None, written: Field) -> tuple[str, str]:
    """Return the minor version, and the rest if it is that of a semantic version."""
    if not flag and not written:
        return DEFAULT_KUBERNETES, ""
    # Unquoted, 1.30 reads as the number 1.3.
    text = flag or (f"{written.value:.2f}" if type(written.value) is float else written.as_written)
    match = re.fullmatch(
        r"v?(1\.[0-9]{1,3})(?:(\.[0-9]{1,4}(?:[+-][0-9A-Za-z.+-]+)?)|[.+-].*)?", text
    )
    versions = shipped_versions()
    if not match or match[1] not in versions:
        message = f"unknown Kubernetes version {text}; use {versions[0]} to {versions[-1]}"
        raise InputError(message, None if flag else written.location)
    return match[1], match[2] or ""


def _cluster_name(layers: Sequence[Field], wanted: str | None) -> str | None:
    """Return the key in `clusters`. `--cluster` also places the input that is no target."""
    root, written = layers[0], _last(layers, "cluster")
    if wanted in (root["clusters"].value or ()):
        return wanted
    if written.text:
        require_cluster(written.text, root, written)
    return written.text or None


def require_cluster(name: str, root: Field, at: Field, named: Iterable[str] = ()) -> None:
    """Raise InputError unless the config's top level describes it, or a source has `named` it."""
    known = list(dict.fromkeys([*(key for key, _ in root["clusters"].entries()), *named]))
    if name in known:
        return
    if not known:
        hint = "; describe it under `clusters` in .reslint.yaml"
    else:
        hint = suggestion(name, known) or f"; there is {listed(known, most=20)}"
    raise InputError(f"no cluster is called {name}{hint}", at.location if at else None)


def _cluster(layers: Sequence[Field], name: str | None, flags: Flags) -> ClusterSettings:
    root, own = layers[0], layers[-1]
    top = root["clusters"][root["cluster"].text] if root["cluster"].text else root["cluster"]
    described = [top, root["clusters"][name] if name else own["cluster"]]
    every = [top, own["cluster"], *(entry for _, entry in root["clusters"].entries())]
    for entry in every:
        if entry["pools"] and entry["nodes"]:
            raise InputError(f"give {entry}.pools or {entry}.nodes, not both", entry.location)
    # A target with a named cluster or nodes of its own runs on other nodes.
    topology = described[-1]
    if not (name or topology["pools"] or topology["nodes"]):
        topology = top
    nodes = flags.nodes or (path_in_config(topology["nodes"]) if topology["nodes"] else None)
    classes = _last(described, "priority_classes")
    others = (entry for entry in every if entry.path != described[-1].path)
    return ClusterSettings(
        pools=topology["pools"] if topology["pools"] and not nodes else None,
        nodes=nodes,
        objects=_paths(_last(described, "objects")),
        priority_classes=classes.texts if classes else None,
        storage_classes=tuple(_last(described, "storage_classes").labels.items()),
        other_files=tuple(
            path for entry in others for key in ("nodes", "objects") for path in _paths(entry[key])
        ),
    )


def _paths(written: Field) -> tuple[str, ...]:
    return tuple(map(path_in_config, one_or_more(written)))


def _rules(profile: Profile, layers: Sequence[Field]) -> dict[str, dict[str, Any]]:
    rules = {rule: dict(setting) for rule, setting in profile.rules.items()}
    for layer in layers:
        for rule, entry in layer["rules"].entries():
            setting = rules.setdefault(rule, {})
            setting.update(entry.value if type(entry.value) is dict else {"severity": entry.value})
            if setting.get("severity") is False:  # `off`, unquoted
                setting["severity"] = "off"
    return rules
