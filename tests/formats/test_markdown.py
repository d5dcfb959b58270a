import random
import re

import pytest
from markdown_it import MarkdownIt

from reslint.engine.result import Base
from reslint.errors import InputError, Location
from reslint.read.root import RootFolder
from reslint.report import Style, render
from reslint.report.digest import Digest
from reslint.report.json_report import as_data
from reslint.report.markdown import note, thread_text
from reslint.report.markdown_text import prose
from tests.formats.reports import AWKWARD, deployment, finding, report_of, saying
from tests.git import commit
from tests.support import require, reslint

MARKDOWN = MarkdownIt("gfm-like")


def assert_stays_text(text):
    report = saying(text)
    report.base = Base(text, report.findings, [])
    workload = {"kind": text, "namespace": text, "name": text, "target": text, "component": text}
    change = workload | {"name": f"{text}2", "address": text, "before": text, "after": text}
    workload |= {"survivors": 1, "replicas": 2, "worst_zone": text, "verdict": "at-risk"}
    data = {"workloads": [workload], "changes": [change | {"worse": True}]}
    found = Digest(as_data(report) | data, report.root)
    found.workloads[0].owner = found.findings[0].subject
    found.findings[0].rule = text
    source = f"{note(found, text)}\n{thread_text(found.findings[0])}"
    assert all(re.match(r"$|#+ |\| | *- |\*\*|1 workload|Compared", x) for x in source.splitlines())
    assert not re.search(r"@\w|##\[", source)
    html = MARKDOWN.render(source)
    assert html.count("<td>") == 7
    assert "<td><strong>1 of 2" in html
    outside_code = re.sub("<code>.*?</code>", "", html)
    words = re.sub(
        "</?(h3|h4|p|ul|li|strong|table|thead|tbody|tr|th|td)>|&quot;", " ", outside_code
    )
    assert not re.search(r"[<@#!~&$/`\[\\]|%\w|:\w|\.\w|GH-\d|KEY-\d|deadbeef", words)


@pytest.mark.parametrize("text", AWKWARD, ids=ascii)
def test_text_stays_text(text):
    assert_stays_text(text)


def test_mixtures_stay_text():
    pieces = [*" ".join(AWKWARD).split(" "), *"`[]{}().:\\|*# \n"]
    chance = random.Random(1)
    for _ in range(300):
        assert_stays_text("".join(chance.choices([*pieces, *" " * 20], k=chance.randint(1, 8))))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3 replicas leave 1–2 (50%); use 4", "3 replicas leave 1–2 (50%); use 4"),
        ("no toleration for a.example/b: no pod", "no toleration for `a.example/b`: no pod"),
        ("Add selector: {app: web, tier: 1}.", "Add `selector: {app: web, tier: 1}`."),
        ("run `helm dependency build`, then", "run `helm dependency build`, then"),
        ("in a/b. --profile, --nodes or --x a/b", "in `a/b`. `--profile`, `--nodes` or `--x a/b`"),
    ],
)
def test_only_what_needs_it_is_code(text, expected):
    assert prose(text) == expected


def test_the_note_is_short_and_fits_whatever_the_report():
    report = report_of([finding(f"web-{n}") for n in range(600)])
    assert len(render(report, "markdown").splitlines()) < 45
    assert "600 findings from 1 line" in render(report, "markdown")
    assert "web-599" in render(report, "markdown", Style(verbose=True))
    long = "\U000e0001 a \u202e" * 9000
    place = Location(long)
    huge = [
        finding(f"{n}{long}", message=long, hint=f"{n}{long}", location=place) for n in range(20)
    ]
    report = report_of(huge, [InputError(long, place)] * 20, base=Base(long, huge, []))
    assert len(render(report, "markdown").encode()) < 65_000


def test_a_base_that_could_not_be_checked_is_mentioned(tmp_path):
    require("git")
    commit(tmp_path, {"web.yaml": "kind: ["})
    (tmp_path / "web.yaml").write_text(deployment(4))
    done = reslint("web.yaml", "--base=HEAD", "--format=markdown")
    assert "Part of HEAD could not be checked" in done.stdout


def test_the_format_is_the_note_and_has_survivors_before_and_after(tmp_path):
    require("git")
    files = {"web.yaml": deployment(4), "api.yaml": deployment(3, "api")}
    commit(tmp_path, files | {"same.yaml": deployment(4, "same")})
    for name, replicas in {"web": 2, "api": 4, "cart": 4}.items():
        (tmp_path / f"{name}.yaml").write_text(deployment(replicas, name))
    done = reslint(".", "--base=HEAD", "--format=markdown", "--output=json=report.json")
    assert done.stdout == reslint("comment", "report.json", "--dry-run").stdout
    rows = [line for line in done.stdout.splitlines() if line.startswith("| `")]
    assert rows == [
        "| `Deployment shop/web` | survives, 2 of 4 pods left | **at-risk, 1 of 2 pods left** |",
        "| `Deployment shop/api` | survives, 1 of 3 pods left | survives, 2 of 4 pods left |",
        "| `Deployment shop/cart` | new | survives, 2 of 4 pods left |",
    ]
    assert "`resilience-regression` at `web.yaml:5`" in done.stdout
    assert "#### Fixed\n\n- `Deployment shop/api`: `replicas-even`" in done.stdout


def test_a_component_with_a_new_finding_is_in_the_table():
    pods = {"replicas": 2, "survivors": 1}
    about = finding().object._asdict()
    workload = {**about, **pods, "component": "proxy", "verdict": "survives", "before": pods}
    workload |= {"target": None, "worst_zone": None}
    data = as_data(report_of([finding()])) | {"base": "main", "workloads": [workload]}
    assert "| `Deployment shop/web (proxy)` |" in note(Digest(data, RootFolder(".")))
