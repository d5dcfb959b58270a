"""Folders that repeat an object are alternatives; what they share is reported once."""

import pytest
import yaml

from reslint import api
from reslint.config.load import load_profile
from reslint.config.settings import Settings
from reslint.fix.plan.regressions import _report_regressions
from reslint.read.root import RootFolder
from reslint.read.stream import read_bytes
from reslint.sources.load import environments_of
from tests.git import commit, git
from tests.manifests import VOLUMES, ZONE, autoscaler, budget, claim, deployment, dump, other
from tests.support import FIXTURES, require, reslint, reslint_json

WEB = [deployment(), budget()]
#: Room for two of the three workloads that request a CPU each.
POOLS = [{"name": zone, "zone": zone, "min_size": 4, "cpu": "2"} for zone in "ab"]


def named(name, *objects):
    return list(yaml.safe_load_all(dump(*objects).replace(": web", f": {name}")))


def large(name):
    made = named(name, *WEB)
    resources = made[0]["spec"]["template"]["spec"]["containers"][0]["resources"]
    resources["requests"]["cpu"] = "1500m"
    resources["limits"].pop("cpu", None)
    return made


def config_map(value):
    return other("v1", "ConfigMap", "config", data={"value": value})


@pytest.fixture
def lint(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(files, **cluster):
        for name, objects in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(dump(*objects))
        (tmp_path / ".reslint.yaml").write_text(yaml.safe_dump({"cluster": cluster}))
        # A count below the autoscaler's minimum shows here whether the two were joined.
        report = api.lint(".", ignore="autoscaler-conflict")
        assert not report.errors
        return report

    return run


def found(report):
    return sorted((finding.rule, finding.location.path) for finding in report.findings)


def verdicts(report):
    return {result.workload.document.path: result.verdict for result in report.results}


def test_a_shared_object_is_counted_reported_and_fixed_once(lint, tmp_path):
    shared = named("api", deployment())
    report = lint({"prod/web.yaml": WEB, "staging/web.yaml": WEB, "shared/api.yaml": shared})
    assert (report.objects, report.workloads, len(report.results)) == (5, 3, 3)
    assert found(report) == [("pdb-missing", "shared/api.yaml")]
    assert report.findings[0].workload in [result.workload for result in report.results]
    assert reslint("fix", ".", "--write", cwd=tmp_path).returncode == 0
    assert (tmp_path / "shared/api.yaml").read_text().count("PodDisruptionBudget") == 1


def test_a_shared_workload_has_the_verdict_of_its_worst_environment(lint):
    files = {"shared/api.yaml": named("api", deployment(1), budget()), "staging/web.yaml": WEB}
    report = lint({**files, "prod/web.yaml": [*WEB, *named("api", autoscaler(4, 4))]})
    assert verdicts(report)["shared/api.yaml"] == "at-risk"
    assert found(report) == [("replicas-min", "shared/api.yaml")]
    assert report.findings[0].message.endswith("(when deployed with staging)")


def test_no_shared_budget_is_added_over_that_of_one_environment(lint, tmp_path):
    files = {"shared/api.yaml": named("api", deployment()), "staging/web.yaml": WEB}
    report = lint({**files, "prod/web.yaml": [*WEB, *named("api", budget())]})
    assert found(report) == [("pdb-missing", "shared/api.yaml")]
    reslint("fix", ".", "--write", "--unsafe", cwd=tmp_path)
    assert "PodDisruptionBudget" not in (tmp_path / "shared/api.yaml").read_text()


def test_a_shared_budget_may_serve_only_one_environment(lint):
    files = {"policies/api.yaml": named("api", budget()), "staging/web.yaml": WEB}
    assert not lint({**files, "prod/web.yaml": [*WEB, *named("api", deployment())]}).findings


def test_an_environment_overrides_a_shared_budget_only_for_itself(lint):
    files = {"common/pdb.yaml": [budget()], "staging/web.yaml": [deployment()]}
    report = lint({**files, "prod/web.yaml": [deployment(), budget(maxUnavailable=0)]})
    assert found(report) == [("pdb-blocks-drain", "prod/web.yaml")]


def test_nested_environments_inherit_from_their_own_parent(lint):
    places = ("prod/eu", "prod/us", "staging")
    files = {f"{place}/web.yaml": [deployment()] for place in places}
    report = lint({**files, "prod/pdb.yaml": [budget()]})
    assert found(report) == [("pdb-missing", "staging/web.yaml")]


def test_folders_of_one_name_go_together(lint):
    files = {f"apps/{name}/web.yaml": [deployment()] for name in ("prod", "staging")}
    limits = {"dev": 0, "prod": 4, "staging": 1}
    files |= {f"pdbs/{name}/web.yaml": [budget(maxUnavailable=n)] for name, n in limits.items()}
    assert found(lint(files)) == [("pdb-too-weak", "pdbs/prod/web.yaml")]


def test_one_file_may_repeat_an_object(lint):
    report = lint({"all.yaml": [deployment(1), budget(maxUnavailable=0), *WEB]})
    assert [result.verdict for result in report.results] == ["at-risk", "survives"]
    assert found(report) == [("replicas-min", "all.yaml")]


def test_a_claim_is_found_in_another_environment(lint):
    pods = [deployment(volumes=VOLUMES), budget()]
    files = {"prod/web.yaml": [*pods, claim("ReadWriteMany")], "staging/web.yaml": pods}
    assert set(verdicts(lint(files)).values()) == {"survives"}


def test_environments_never_add_up(lint):
    report = lint({"prod/web.yaml": large("web"), "staging/web.yaml": large("web")}, pools=POOLS)
    assert set(verdicts(report).values()) == {"survives"}


@pytest.mark.parametrize("values", ["xxx", "xyz"])
def test_applications_that_only_repeat_a_config_map_do_add_up(lint, values):
    files = {
        f"{n}/app.yaml": [*large(n), config_map(v)] for n, v in zip("abc", values, strict=True)
    }
    assert "survives" not in verdicts(lint(files, pools=POOLS)).values()


def test_independent_choices_do_not_multiply():
    documents = [
        document
        for name in "abcdef"
        for environment in ("prod", "staging")
        for document in read_bytes(
            dump(*named(name, *WEB)).encode(), f"{name}-{environment}"
        ).documents
    ]
    environments = environments_of(documents, Settings(load_profile("three-zone"), RootFolder(".")))
    assert [len(environment.documents) for environment in environments] == [12, 12]


ALONE = [deployment(1), budget()]
SCALED = [autoscaler(6, 8)]


@pytest.mark.parametrize(
    ("bare", "scaled", "autoscalers"),
    [
        ("apps/prod/web", "apps/staging/web", ["scaling/staging/hpa"]),
        ("apps/prod/web", "apps/staging/web", ["scaling/staging/hpa", "scaling/dev/hpa"]),
        ("apps/staging/web", "apps/production/web", ["hpa-prod"]),
        ("web-prod", "web-dev", ["hpa-dev"]),
        ("apps/blue/web", "apps/green/web", ["scaling/green/hpa"]),
        ("apps/blue/web", "apps/green/web", ["hpa-green"]),
        ("apps/prod-eu/web", "apps/prod-us/web", ["scaling/prod-us/hpa"]),
        ("apps/staging/web", "apps/prod-us/web", ["scaling/prod/hpa"]),
        ("prod/eu/web", "prod/us/web", ["scaling/prod/us/hpa"]),
        ("web-us/web", "web-eu/web", ["scaling/eu/hpa"]),
        ("web-eu/web", "web-us/web", ["scaling/us/hpa", "scaling/asia/hpa"]),
        ("web-paris/web", "web-lyon/web", ["hpa-lyon"]),
        ("us/web", "eu/web", ["scaling-eu/hpa"]),
        ("apps/us/web", "apps/eu/web", ["scaling/eu/hpa", "scaling/tokyo/hpa"]),
        ("web-lyon/web", "web-paris/web", ["hpa-paris", "hpa-tokyo"]),
        ("prod/web-us/web", "prod/web-eu/web", ["scaling/eu/hpa"]),
        ("web-eu-west/web", "web-us-east/web", ["scaling/us/east/hpa", "scaling/us/west/hpa"]),
    ],
)
def test_what_is_named_after_an_environment_is_its_alone(lint, bare, scaled, autoscalers):
    files = {bare: ALONE, scaled: ALONE} | dict.fromkeys(autoscalers, SCALED)
    report = lint({f"{name}.yaml": objects for name, objects in files.items()})
    assert verdicts(report) == {f"{bare}.yaml": "at-risk", f"{scaled}.yaml": "survives"}


@pytest.mark.parametrize("regions", [["eu"], ["eu", "us"]])
def test_a_region_reaches_into_every_stage(lint, regions):
    places = [f"{stage}/{region}" for stage in ("prod", "dev") for region in ("eu", "us", "ap")]
    files = {f"{place}/web.yaml": ALONE for place in places}
    report = lint(files | {f"scaling/{region}/hpa.yaml": SCALED for region in regions})
    surviving = {path for path, verdict in verdicts(report).items() if verdict == "survives"}
    assert surviving == {path for path in files if path.split("/")[1] in regions}


def test_a_budget_is_not_lent_to_the_environment_without_one(lint):
    files = {f"apps/{name}/web.yaml": [deployment()] for name in ("dev", "prod", "staging")}
    files |= {f"policies/{name}/pdb.yaml": [budget()] for name in ("dev", "staging")}
    assert found(lint(files)) == [("pdb-missing", "apps/prod/web.yaml")]


@pytest.mark.parametrize(
    "others",
    [
        {"apps/prod/api.yaml": named("api", *WEB), "apps/staging/api.yaml": named("api", *WEB)},
        {"prod/config.yaml": [config_map("a")], "staging/config.yaml": [config_map("b")]},
        {"prod/config.yaml": [config_map("a")], "staging/config.yaml": [config_map("a")]},
        {"prod/api.yaml": named("api", *WEB)},
    ],
)
def test_a_shared_workload_borrows_no_autoscaler(lint, others):
    report = lint({"shared/web.yaml": ALONE, "scaling/staging/hpa.yaml": SCALED, **others})
    assert found(report) == [("replicas-min", "shared/web.yaml")]
    assert report.findings[0].message.endswith("(when deployed with prod)")


@pytest.mark.parametrize(
    "place", ["shared", "base", "envs/base", "scaling", "demo-app", "dev-tools", "product"]
)
def test_other_folders_are_seen_by_every_environment(lint, place):
    files = {"apps/prod/web.yaml": ALONE, "apps/staging/web.yaml": ALONE}
    assert not lint({**files, f"{place}/hpa.yaml": SCALED}).findings


@pytest.mark.parametrize("place", ["policies", "scaling/default"])
def test_a_default_autoscaler_serves_the_region_that_has_none(lint, place):
    files = {"eu/web.yaml": ALONE, "us/web.yaml": ALONE, f"{place}/hpa.yaml": SCALED}
    own = "eu" if place == "policies" else "scaling/eu"
    assert not lint({**files, f"{own}/hpa.yaml": SCALED}).findings


def test_a_default_workload_runs_in_the_place_that_has_no_copy(lint):
    files = {"apps/shared/web.yaml": ALONE, "apps/envs/a/web.yaml": WEB, "envs/b/hpa.yaml": SCALED}
    assert not lint(files).findings


def test_applications_that_are_named_like_environments_still_add_up(lint):
    files = {f"{name}/app.yaml": large(name) for name in ("demo", "integration", "preview")}
    assert "survives" not in verdicts(lint(files, pools=POOLS)).values()


@pytest.mark.parametrize(
    ("prod", "rules"),
    [
        ([autoscaler(4, 4), budget()], ["resilience-regression"]),
        ([autoscaler(8, 8)], ["pdb-missing"]),
        ([autoscaler(10, 10), budget()], []),
    ],
)
def test_each_environment_is_compared_with_its_earlier_self(lint, tmp_path, prod, rules):
    require("git")
    files = {"shared/web.yaml": [deployment()], "staging/web.yaml": [autoscaler(2, 8)]}
    lint({**files, "prod/web.yaml": [autoscaler(8, 8), budget()]})
    git("init", "-q")
    commit()
    (tmp_path / "prod/web.yaml").write_text(dump(*prod))
    report = reslint_json(".", "--base", "HEAD", cwd=tmp_path)
    assert [finding["rule"] for finding in report["findings"]] == rules


@pytest.mark.parametrize(
    ("prod", "is_worse"),
    [
        ([autoscaler(4, 4), budget()], True),
        ([autoscaler(8, 8)], True),
        ([autoscaler(10, 10), budget()], False),
    ],
)
def test_a_fix_may_make_no_environment_worse(lint, prod, is_worse):
    files = {"shared/web.yaml": [deployment()], "staging/web.yaml": [autoscaler(2, 8)]}
    before = lint({**files, "prod/web.yaml": [autoscaler(8, 8), budget()]})
    assert any(_report_regressions(before, lint({"prod/web.yaml": prod}))) == is_worse


@pytest.mark.parametrize("folders", [3, 20])
@pytest.mark.parametrize("tie", ["quota", "anti-affinity", "budget", None])
def test_folders_bear_on_each_other_however_many_they_are(lint, folders, tie):
    files = {
        f"app{n}/app.yaml": [*named(f"app{n}", *WEB), config_map(str(n))] for n in range(folders)
    }
    first, selector = files["app0/app.yaml"], files["app1/app.yaml"][1]["spec"]["selector"]
    if tie == "quota":
        files["quota.yaml"] = [other("v1", "ResourceQuota", spec={"hard": {"pods": "6"}})]
    elif tie == "anti-affinity":
        terms = [{"labelSelector": selector, "topologyKey": ZONE}]
        affinity = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}
        first[0]["spec"]["template"]["spec"]["affinity"] = affinity
    elif tie == "budget":
        spec = {"selector": selector, "maxUnavailable": 1}
        first.append(other("policy/v1", "PodDisruptionBudget", spec=spec))
    report = lint(files)
    assert bool(report.findings) == bool(tie)
    is_surviving = verdicts(report)["app1/app.yaml"] == "survives"
    assert is_surviving == (tie in ("budget", None))


@pytest.mark.parametrize("folders", [3, 17])
@pytest.mark.parametrize("is_crowded", [True, False])
def test_named_folders_add_up_however_many_they_are(lint, folders, is_crowded):
    files = {f"envs/e{n}/app.yaml": [config_map(str(n))] for n in range(folders)}
    for n in range(3 if is_crowded else 2):
        files[f"envs/e{n}/app.yaml"] += large(f"app{n}")
    assert ("survives" in verdicts(lint(files, pools=POOLS)).values()) is not is_crowded


@pytest.mark.parametrize(
    ("prod", "added", "rules"),
    [([], [budget()], []), ([budget()], [], ["pdb-missing"]), ([], [], [])],
)
def test_a_baseline_accepts_a_finding_only_where_it_was(lint, tmp_path, prod, added, rules):
    files = {"shared/web.yaml": [deployment()], "staging/web.yaml": [config_map("a")]}
    lint({**files, "prod/web.yaml": [config_map("b"), *prod]})
    reslint_json(".", "--write-baseline", "known.json", cwd=tmp_path)
    (tmp_path / "prod/web.yaml").write_text(dump(config_map("b"), *added))
    report = reslint_json(".", "--baseline", "known.json", cwd=tmp_path)
    assert [finding["rule"] for finding in report["findings"]] == rules


def test_a_stored_baseline_of_repeated_objects_still_holds():
    """Never rewrite this fixture: it stands for what users have stored."""
    report = reslint_json(".", cwd=FIXTURES / "stored/environments")
    assert (report["findings"], report["errors"], report["summary"]["known"]) == ([], [], 11)


def served(name, replicas, app="web"):
    made = named(app, deployment(replicas))
    made[0]["metadata"]["name"] = name
    return made


def front_door(port=80, app="web"):
    selector = {"app.kubernetes.io/name": app}
    spec = {"type": "NodePort", "selector": selector, "ports": [{"port": port}]}
    return other("v1", "Service", spec=spec)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {
                "a.yaml": [*served("a", 1), front_door()],
                "b.yaml": [*served("b", 4), front_door(81)],
            },
            {"a.yaml": "at-risk", "b.yaml": "survives"},
        ),
        (
            {"prod.yaml": served("a", 1), "staging.yaml": served("b", 4), "s.yaml": [front_door()]},
            {"s.yaml": "at-risk"},
        ),
        (
            {
                "a.yaml": [*served("a", 1), front_door(), config_map("a")],
                "b.yaml": [*served("b", 4), config_map("b")],
            },
            {"a.yaml": "survives"},
        ),
    ],
)
def test_no_service_leads_to_the_pods_of_an_alternative(lint, files, expected):
    results = lint(files).entry_points
    assert {result.entry_point.document.path: result.verdict for result in results} == expected


def test_a_selector_that_only_another_environment_matches_is_reported(lint):
    prod = [*served("web", 4), front_door(app="test")]
    report = lint({"prod.yaml": prod, "staging.yaml": served("test", 4, app="test")})
    assert ("selects-nothing", "prod.yaml") in found(report)
