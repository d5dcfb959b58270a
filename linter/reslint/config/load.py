"""Lays the config over the profile, a target over the config, and the flags over all."""

import os
import re
from collections.abc import Sequence
from typing import Any

import reslint_schemas
from reslint.config.entries import one_or_more, path_in_config, read_waiver, read_workload_setting
from reslint.config.settings import (
    ALLOW_COMMANDS_VARIABLE,
    DEFAULT_KUBERNETES,
    DEFAULT_PROFILE,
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
from reslint.wording import listed, suggestion


def profile_names() -> list[str]:
    return list(reslint_schemas.load("profiles"))


def load_profile(name: str) -> Profile:
    if name not in profile_names():
        hint = suggestion(name, profile_names()) or f"; use {listed(profile_names(), 'or')}"
        raise InputError(f"unknown profile {name}{hint}")
    return Profile(name, **reslint_schemas.load("profiles")[name])


def read_settings(
    folder: RootFolder, layers: Sequence[Field], flags: Flags, names: Sequence[str]
) -> Settings:
    """`layers` is the config's top level, then a target's entry; `names` are the targets'."""
    root = layers[0]
    named = flags.profile or _last(layers, "profile").text
    profile = load_profile(named or DEFAULT_PROFILE)
    configured = (root["fix"][key].as_written or None for key in FixSettings._fields)
    return Settings(
        profile=profile,
        root=folder,
        is_profile_assumed=not named,
        kubernetes=_kubernetes(flags.kubernetes, _last(layers, "kubernetes")),
        namespace=flags.namespace or _last(layers, "namespace").text or None,
        cluster=_cluster([layer["cluster"] for layer in layers], flags, layers[-1]["profile"]),
        rules=_rules(profile, layers),
        workloads=tuple(read_workload_setting(entry, names) for entry in root["workloads"]),
        waivers=tuple(read_waiver(entry, names) for entry in root["waivers"]),
        kinds=tuple(entry.value for entry in root["kinds"]),
        fix=FixSettings(*(flag or own for flag, own in zip(flags.fix, configured, strict=True))),
        allow_commands=_allows_commands(flags),
    )


def _allows_commands(flags: Flags) -> bool:
    if flags.allow_commands is None:
        return os.environ.get(ALLOW_COMMANDS_VARIABLE) == "1"
    return flags.allow_commands is True


def _last(layers: Sequence[Field], key: str) -> Field:
    return next((layer[key] for layer in reversed(layers) if layer[key]), layers[0][key])


def _kubernetes(flag: str | None, written: Field) -> str:
    if not flag and not written:
        return DEFAULT_KUBERNETES
    # Unquoted, 1.30 reads as the number 1.3.
    text = flag or (f"{written.value:.2f}" if type(written.value) is float else written.as_written)
    match = re.fullmatch(r"v?(1\.[0-9]{1,3})(?:[.+-].*)?", text)
    versions = shipped_versions()
    if not match or match[1] not in versions:
        message = f"unknown Kubernetes version {text}; use {versions[0]} to {versions[-1]}"
        raise InputError(message, None if flag else written.location)
    return match[1]


def _cluster(layers: Sequence[Field], flags: Flags, own_profile: Field) -> ClusterSettings:
    for layer in layers:
        if layer["pools"] and layer["nodes"]:
            raise InputError("give cluster.pools or cluster.nodes, not both", layer.location)
    # A target with a cluster or profile of its own runs on other nodes.
    topology = layers[-1] if layers[-1] or own_profile else layers[0]
    if topology and not (topology["pools"] or topology["nodes"] or own_profile):
        topology = layers[0]
    nodes = flags.nodes or (path_in_config(topology["nodes"]) if topology["nodes"] else None)
    classes = _last(layers, "priority_classes")
    return ClusterSettings(
        pools=topology["pools"] if topology["pools"] and not nodes else None,
        nodes=nodes,
        objects=tuple(map(path_in_config, one_or_more(_last(layers, "objects")))),
        priority_classes=classes.texts if classes else None,
        storage_classes=tuple(_last(layers, "storage_classes").labels.items()),
    )


def _rules(profile: Profile, layers: Sequence[Field]) -> dict[str, dict[str, Any]]:
    rules = {rule: dict(setting) for rule, setting in profile.rules.items()}
    for layer in layers:
        for rule, entry in layer["rules"].entries():
            setting = rules.setdefault(rule, {})
            setting.update(entry.value if type(entry.value) is dict else {"severity": entry.value})
            if setting.get("severity") is False:  # `off`, unquoted
                setting["severity"] = "off"
    return rules
