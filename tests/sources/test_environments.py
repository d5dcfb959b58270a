"""Folders that repeat an object are alternatives; what they share is reported once."""

import pytest
import yaml

from reslint import api
from reslint.config.load import load_profile
from reslint.config.settings import Settings
from reslint.read.root import RootFolder
from reslint.read.stream import read_bytes
from reslint.sources.load import environments_of
from tests.manifests import VOLUMES, autoscaler, budget, claim, deployment, dump, other
from tests.support import FIXTURES, reslint, reslint_json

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
        report = api.lint(".")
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


def test_a_stored_baseline_of_repeated_objects_still_holds():
    """Never rewrite this fixture: it stands for what users have stored."""
    report = reslint_json(".", cwd=FIXTURES / "stored/environments")
    assert (report["findings"], report["errors"], report["summary"]["known"]) == ([], [], 11)
