"""The new config while it is worked out, and its text."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct, field

from reslint.config.load import load_profile, profile_names
from reslint.config.settings import DEFAULT_KUBERNETES, DEFAULT_PROFILE, Flags
from reslint.engine.releases import ReleaseSet
from reslint.project.project import Project
from reslint.read.root import RootFolder
from reslint.sources.config import Config, load_config
from reslint.sources.source import Progress
from reslint.wording import listed
from reslint.write import write_atomically

BASELINE = ".reslint-baseline.json"
_PLAIN = re.compile(r"\.|(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z][\w./@-]*", re.IGNORECASE)
_CONFIG = """\
# {description}
# The profiles are {profiles}.
profile: {profile}
kubernetes: "{kubernetes}"

# Findings in this file are accepted, so that only new ones fail. To write it:
#   reslint check --targets --write-baseline {baseline}
baseline: {baseline}
{clusters}
# Each target is one release. Give it the release name, namespace and values that it is
# deployed with. Without targets, everything in this folder is checked.
{targets}
{unlisted}
# rules:
#   priority-class: off
# waivers:
#   - {{rules: [pdb-missing], object: Deployment/shop/report, reason: Being retired}}
"""
_CLUSTERS = """
# The clusters that the releases name. Give each its own profile, pools or nodes, as in
#   {profile: eks, nodes: nodes.yaml}
clusters:
"""
_UNJUDGED = """
# No target judges what these files declare, so they fail the check. Give each a target, or
# uncomment it to accept that it is not judged.
"""
_SET_ASIDE = (
    "  # These could not be rendered. Mend each, uncomment it, and take it out of `unlisted`."
)
_EXAMPLE = "# targets:\n#   - {chart: charts/shop, release: shop, values: [envs/prod.yaml]}"
#: The keys of the targets that `init` may set aside.
RENDERED = ("chart", "kustomize")


class Draft(Struct):
    """The new config, as far as it is worked out."""

    root: RootFolder
    path: str
    flags: Flags
    progress: Progress | None
    profile: str = DEFAULT_PROFILE
    #: By name, the description of each.
    clusters: dict[str, dict[str, str]] = field(default_factory=dict)
    entries: list[Mapping[str, Any]] = field(default_factory=list)
    #: The entries that cannot be rendered. They are written as comments.
    set_aside: list[Mapping[str, Any]] = field(default_factory=list)
    unjudged: Sequence[str] = ()

    def write(self) -> Config:
        write_atomically(self.path, _config(self), self.root.folder)
        return load_config(self.root, self.path, self.flags)

    def read(self) -> ReleaseSet:
        """Render the targets as `check --targets` would."""
        project = Project(self.write(), progress=self.progress)
        return project.read(project.find()) if self.entries else ReleaseSet()

    @property
    def unlisted(self) -> list[str]:
        """The paths that only the entries which are set aside have."""
        used = {path for entry in self.entries for path in _paths_of(entry)}
        return sorted({path for entry in self.set_aside for path in _paths_of(entry)} - used)


def _paths_of(entry: Mapping[str, Any]) -> list[str]:
    return [*(entry[key] for key in RENDERED if key in entry), *entry.get("values", ())]


def _config(draft: Draft) -> bytes:
    lines = [f"  - {_flow(entry)}" for entry in draft.entries]
    if draft.set_aside:
        lines += [_SET_ASIDE, *(f"  # - {_flow(entry)}" for entry in draft.set_aside)]
    described = "".join(f"  {_flow(name)}: {_flow(own)}\n" for name, own in draft.clusters.items())
    unlisted = "".join(f"  - {_flow(path)}\n" for path in draft.unlisted)
    unlisted = unlisted and f"\nunlisted:\n{unlisted}"
    if draft.unjudged:
        unlisted += _UNJUDGED + ("" if unlisted else "# unlisted:\n")
        unlisted += "".join(f"#   - {_flow(path)}\n" for path in draft.unjudged)
    return _CONFIG.format(
        profiles=listed(profile_names(), most=20),
        description=load_profile(draft.profile).description,
        profile=draft.profile,
        kubernetes=DEFAULT_KUBERNETES,
        baseline=BASELINE,
        clusters=_CLUSTERS + described if described else "",
        targets="\n".join(["targets:", *lines]) if lines else _EXAMPLE,
        unlisted=unlisted,
    ).encode(errors="backslashreplace")


def _flow(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    return value if _PLAIN.fullmatch(value) else json.dumps(value, ensure_ascii=False)
