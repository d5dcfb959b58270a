"""Hover, and code actions."""

import pytest

from tests.lsp.samples import BUDGET, CHART, FLUX, OVERLAY, PLAIN, WEB, WITH_VALUES, line_of
from tests.manifests import deployment, dump
from tests.support import require

SURVIVES = "**survives**: 2 of 4 pods are left"


def finding(diagnostics, rule):
    return next(own for own in diagnostics if own["code"] == rule)


def test_hover_tells_of_the_workload_under_the_cursor(editor):
    single = dump(deployment(1)).replace("web", "cart")
    text = f"{WEB}---\n# Its budget\n{BUDGET}---\n{single}"
    client = editor({"web.yaml": WEB})
    client.type("web.yaml", text)
    assert SURVIVES in client.hover("web.yaml", 8)
    assert "cart" not in client.hover("web.yaml", 8)
    assert "`--profile`, `--nodes`" in client.hover("web.yaml", 8)
    assert "`Deployment shop/cart` **" in client.hover("web.yaml", line_of(text, "replicas: 1"))
    for words in ("# Its budget", "PodDisruptionBudget"):
        assert client.hover("web.yaml", line_of(text, words)) is None


@pytest.mark.parametrize(
    ("program", "files", "workloads", "others"),
    [
        (
            "helm",
            CHART,
            ["chart/values.yaml", "chart/templates/web.yaml"],
            ["chart/templates/budget.yaml"],
        ),
        (
            "kustomize",
            OVERLAY,
            ["base/web.yaml", "prod/more.yaml", "prod/kustomization.yaml"],
            ["base/budget.yaml"],
        ),
        ("kustomize", FLUX, ["apps/web.yaml", "clusters/prod/apps.yaml"], ["apps/budget.yaml"]),
    ],
)
def test_hover_tells_of_what_a_file_renders(editor, program, files, workloads, others):
    require(program)
    client = editor(files)
    for name in (*workloads, *others):
        client.type(name)
    assert [name for name in workloads if "**survives**" not in str(client.hover(name, 1))] == []
    assert not any(client.hover(name, 1) for name in others)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_safe_fix_edits_the_unsaved_text_of_one_workload(editor, ending):
    text = f"{WEB.replace('web', 'cart')}---\n{WEB}# Keep 🙂".replace("\n", ending)
    client = editor({"web.yaml": WEB})
    [safe] = client.actions("web.yaml", client.edit("web.yaml", text)[-1])
    assert safe["title"] == "Fix Deployment shop/web: pdb-missing"
    client.apply(safe)
    [left] = client.shown["web.yaml"]
    assert "cart" in left["message"]
    fixed = client.texts["web.yaml"]
    assert fixed.count("# Keep 🙂") == 1
    assert fixed.count("\n") == fixed.count(ending)
    assert (client.folder / "web.yaml").read_text() == WEB


def test_an_unsafe_fix_names_its_premise(editor):
    client = editor(PLAIN)
    low = finding(client.edit("web.yaml", dump(deployment(1))), "replicas-min")
    offered = client.actions("web.yaml", low)
    assert offered
    assert all("safe only if " in own["title"] and not own["isPreferred"] for own in offered)
    client.apply(offered[-1])
    assert "replicas-min" not in client.rules("web.yaml")


def test_nothing_is_offered_where_nothing_is_wrong(editor):
    client = editor({"web.yaml": WEB})
    [missing] = client.edit("web.yaml")
    assert client.actions("web.yaml", missing, only=["source.organizeImports"]) == []
    below = {"line": line_of(WEB, "image"), "character": 0}
    assert client.actions("web.yaml", missing | {"range": {"start": below, "end": below}}) == []


VENDORED = {name.replace("chart/", "vendor/chart/"): text for name, text in WITH_VALUES.items()}
VENDORED[".reslint.yaml"] = VENDORED[".reslint.yaml"].replace("chart: chart", "chart: vendor/chart")


@pytest.mark.parametrize(
    ("program", "files", "name", "old"),
    [
        ("helm", CHART, "chart/values.yaml", "replicas: 4"),
        ("helm", VENDORED, "prod.yaml", "replicas: 6"),
        ("kustomize", OVERLAY, "prod/more.yaml", "replicas: 6"),
    ],
)
def test_a_rendered_release_is_fixed_when_asked(editor, program, files, name, old):
    require(program)
    client = editor(files)
    text = "# Unsaved\n" + files[name].replace(old, "replicas: 1")
    low = finding(client.edit(name, text), "replicas-min")
    assert client.actions(name, low, triggerKind=2) == []
    client.apply(client.actions(name, low)[-1])
    assert not any(client.shown.values())
    assert client.texts[name].startswith("# Unsaved\n")
