"""The post-renderer patch for what a chart's values cannot reach, proven by building it."""

import shutil
from collections.abc import Iterator, Mapping, Sequence

from reslint.errors import InputError, Location
from reslint.fix.plan.changes import DesiredChange, desired_changes
from reslint.fix.plan.patches import patch_entries, post_render_patch
from reslint.fix.plan.planner import plan
from reslint.fix.plan.result import Repair
from reslint.fix.plan.side_effects import ObjectIndex, unwanted
from reslint.fix.state import Linter, ReleaseState
from reslint.read.data import ABSENT
from reslint.read.document import Document
from reslint.record import replace
from reslint.sources.release.post_render import PostRenderer

_UNVERIFIED = "# This was not tried: neither kustomize nor kubectl is on PATH.\n"
_HOOKS = "# Helm 3 gives a post-renderer no hooks, so there the patches of hooks do nothing.\n"


def verified_patch(repair: Repair, lint: Linter, closed: Mapping[str, str]) -> str:
    """`closed` are the fixes that a patch must not make either."""
    closed = dict(closed)
    while changes := desired_changes(plan(repair.after, lint, closed, today=repair.before)):
        documents = (field.document for change in changes for field in change.fields)
        has_hooks = any(own["metadata"]["annotations"]["helm.sh/hook"] for own in documents)
        text = post_render_patch(changes) + (_HOOKS if has_hooks else "")
        if not (shutil.which("kustomize") or shutil.which("kubectl")):
            return text + _UNVERIFIED
        failed = {f.fingerprint for c in _failing(changes, repair.after, lint) for f in c.findings}
        if not failed:
            return text
        if failed <= closed.keys():
            break
        closed |= dict.fromkeys(failed, "")
    return ""


def _failing(
    changes: Sequence[DesiredChange], state: ReleaseState, lint: Linter
) -> Iterator[DesiredChange]:
    """Those that kustomize does not make as planned; all, if that is not clear."""
    patches = patch_entries(field for change in changes for field in change.fields)
    content = Document({"patches": patches}, "", lambda _: Location(""))
    added = [Document(data, own.path, own.locate) for c in changes for data, own in c.additions]
    source = state.source
    try:
        built = PostRenderer(source.target.settings, content.root).apply([*state.documents, *added])
    except InputError:
        yield from changes
        return
    after = lint(replace(source, reading=replace(source.reading, documents=built)))
    harmed = {(e.document.kind, e.document.name) for e in unwanted(state, after, changes)}
    rendered, explained = ObjectIndex(built), set()
    for change in changes:
        own = {(field.document.kind, field.document.name) for field in change.fields}
        explained |= own
        wanted = [field for field in change.fields if field.wanted is not ABSENT]
        if own & harmed or any(rendered.value_of(field) != field.wanted for field in wanted):
            yield change
    yield from changes if harmed - explained else ()
