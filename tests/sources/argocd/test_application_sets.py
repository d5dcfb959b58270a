"""An ApplicationSet gives the Applications that its controller would."""

from pathlib import Path

import pytest

from reslint import api
from reslint.read.root import RootFolder
from reslint.read.stream import read_bytes
from reslint.sources.argocd.repository import NotJudged
from reslint.sources.argocd.sets import go_template
from reslint.sources.argocd.sets.applications import applications_of
from reslint.sources.references import References
from reslint.sources.registry import search
from tests.git import commit
from tests.manifests import dump, other
from tests.sources.argocd.repository import URL, error, replicas
from tests.sources.project import CHART, edit, line_of, write
from tests.support import reslint

pytestmark = pytest.mark.usefixtures("restore")


def application_set(*generators, template, **spec):
    spec |= {"generators": list(generators), "template": template}
    return other("argoproj.io/v1alpha1", "ApplicationSet", "shop", spec=spec)


def generated(*generators, template, **spec):
    root, text = RootFolder("."), dump(application_set(*generators, template=template, **spec))
    [document] = read_bytes(text.encode(), "set.yaml").documents
    found = applications_of(document, References(root, (), lambda folder: search(root, folder)))
    return [own.reason if isinstance(own, NotJudged) else own.content.value for own in found]


def names(name, *generators, **spec):
    found = generated(*generators, template={"metadata": {"name": name}}, **spec)
    return [own["metadata"]["name"] if type(own) is dict else own.detail for own in found]


def elements(*items, **more):
    return {"list": {"elements": list(items), **more}}


def in_git(key, *paths, **more):
    entries = [{"path": path.lstrip("!"), "exclude": path[0] == "!"} for path in paths]
    return {"git": {"repoURL": URL, "revision": "HEAD", key: entries, **more}}


def cluster(name, **labels):
    secret = other("v1", "Secret", name, stringData={"name": name, "server": f"https://{name}"})
    secret["metadata"]["labels"] = {"argocd.argoproj.io/secret-type": "cluster", **labels}
    write(f"clusters/{name}.yaml", dump(secret))


def test_a_name_that_is_no_parameter_stays():
    assert names("{{a}}-{{ values.b }}-{{c}}", elements({"a": "x", "values": {"b": "z"}})) == [
        "x-z-{{c}}"
    ]


def test_go_templates_have_argo_cds_functions(monkeypatch):
    runs, real = [], go_template.run_helm
    monkeypatch.setattr(go_template, "run_helm", lambda *given: runs.append(1) or real(*given))
    expected = {
        "{{ normalize .branch }}": "feat-a-b.c-long",
        "{{ .branch | normalize | upper }}": "FEAT-A-B.C-LONG",
        "{{ .branch | slugify }} {{ slugify 12 .branch }}": "feat-a-b-c-long feat-a-b-c",
        "{{ slugify 12 false .branch }}": "feat-a-b-c-l",
        '{{ .absent.inner | default "none" }} {{ .absent }}': "none <no value>",
        '{{ "normalize .a.b }}" }} normalize {{/* .a.b */}}': "normalize .a.b }} normalize ",
        "{{ range $x := .items }}{{ $x.v.m }}{{ $.count }}{{ end }} {{ 1.5 }}": "a2 1.5",
        '[{{ index .metadata.labels "absent" }}]': "[]",
        " {{ toYaml .items }}\n": " - v:\n    m: a\n",
    }
    given = {"branch": "Feat/A_b.c-long", "count": 2, "items": [{"v": {"m": "a"}}]}
    given["metadata"] = {"labels": {}}
    found = generated(elements(given, given), template={"all": list(expected)}, goTemplate=True)
    assert found == [{"all": list(expected.values())}] * 2 and len(runs) == 1


@pytest.mark.parametrize(
    ("name", "words"),
    [("{{ .b }}", "a parameter is missing"), ("{{ absent }}", '"absent" not defined')],
)
def test_a_broken_template_is_named(name, words):
    [detail] = names(
        name, elements({"a": 1}), goTemplate=True, goTemplateOptions=["missingkey=error"]
    )
    assert words in detail


def test_git_directories():
    for path in ("apps/A_b/x", "apps/c/inner/x", "apps/old/x", "apps/.hidden/x", "apps/built/x"):
        write(path, "a")
    write(".gitignore", "built/")
    generator = in_git("directories", "!apps/old", "apps/*", values={"v": "{{path.basename}}"})
    found = names("{{path}} {{path[0]}} {{path.basenameNormalized}} {{values.v}}", generator)
    assert found == ["apps/A_b apps a-b A_b", "apps/c apps c c"]


def test_git_files():
    write("envs/a/config.json", '{"cluster": {"pods": 2, "on": true}}')
    write("envs/b/deep/config.json", '[{"cluster": {"pods": 3}}, {"cluster": {"pods": 4}}]')
    write("envs/old/config.json", "{}")
    generator = in_git("files", "envs/*/config.json", "!envs/old/*", pathParamPrefix="env")
    assert names("{{env.path.basename}}{{cluster.pods}}", generator) == ["a2", "deep3", "deep4"]
    name = "{{ index .env.path.segments 1 }} {{ .env.path.filename }} {{ .cluster.on }}"
    assert names(name, generator, goTemplate=True)[0] == "a config.json true"


def test_the_second_generator_of_a_matrix_gets_the_parameters_of_the_first():
    write("envs/eu/apps.yaml", "apps: [{app: a}, {app: b, env: lost}]")
    files = in_git("files", "envs/{{ .env }}/apps.yaml", values={"at": "{{ .path.basename }}"})
    inner = {"matrix": {"generators": [elements({"env": "eu"}, {"env": "us"}), files]}}
    matrix = {"matrix": {"generators": [inner, elements(elementsYaml="{{ toJson .apps }}")]}}
    assert names("{{.env}}-{{.app}}-{{.values.at}}", matrix, goTemplate=True) == [
        "eu-a-eu",
        "eu-b-eu",
    ]


def test_merge_and_selectors():
    base = elements({"k": "a", "v": "1"}, {"k": "b", "v": "1"}, {"k": "c", "v": "1"})
    merge = {"mergeKeys": ["k"], "generators": [base, elements({"k": "b", "v": "2"}, {"k": "d"})]}
    selector = {"matchExpressions": [{"key": "k", "operator": "NotIn", "values": ["c"]}]}
    assert names("{{k}}{{v}}", {"merge": merge, "selector": selector}) == ["a1", "b2"]
    selector["matchExpressions"][0]["operator"] = "Gt"
    assert names("{{k}}", base | {"selector": selector}) == ["a selector has the operator Gt"]


def test_clusters_come_from_their_secrets():
    cluster("eu", env="prod")
    cluster("us", env="test")
    assert names("{{name}}", {"clusters": {}}) == ["eu", "us", "in-cluster"]
    prod = {"clusters": {"selector": {"matchLabels": {"env": "prod"}}}}
    assert names("{{server}} {{metadata.labels.env}}", prod) == ["https://eu prod"]
    edit("clusters/us.yaml", "https://us", "ENC[AES256_GCM]")
    assert names("{{name}}", prod, {"clusters": {}}) == ["clusters/us.yaml is encrypted", "eu"]


def test_a_generators_template_and_the_patch_override():
    own = {"metadata": {}, "spec": {"project": "", "source": {"path": "other"}}}
    template = {"spec": {"project": "shop", "source": {"path": "web", "helm": {"a": 1}}}}
    patch = "spec:\n  source:\n{{ if .plain }}    helm: null\n{{ end }}    ref: x"
    generators = elements({"plain": True}, template=own), elements({})
    found = generated(*generators, template=template, goTemplate=True, templatePatch=patch)
    assert [own["spec"] for own in found] == [
        {"project": "shop", "source": {"path": "other", "ref": "x"}},
        {"project": "shop", "source": {"path": "web", "helm": {"a": 1}, "ref": "x"}},
    ]


def deploy_set(*generators, helm, **spec):
    source = {"repoURL": URL, "path": CHART, "helm": helm}
    template = {"metadata": {"name": "web"}, "spec": {"source": source}}
    template["spec"]["destination"] = {"server": "{{server}}", "namespace": "shop"}
    write("argo/set.yaml", dump(application_set(*generators, template=template, **spec)))


def test_the_config_may_list_the_clusters(restore):
    restore("charts")
    deploy_set({"clusters": {}}, helm={})
    assert "clusters of its generator are not known" in error()
    write(".reslint.yaml", "clusters: {eu: {}, us: {}}")
    assert replicas() == {"web@eu": 4, "web@us": 4}
    deploy_set({"clusters": {"selector": {"matchLabels": {"env": "prod"}}}}, helm={})
    assert "it reads their labels" in error()


def test_a_generators_file_is_not_taken_for_a_values_file(restore):
    restore("charts")
    write("envs/prod.yaml", "server: eu\nreplicaCount: 1\npriorityClassName: a")
    deploy_set(in_git("files", "envs/*.yaml"), helm={})
    assert replicas() == {"web@eu": 4}


def test_a_generator_that_needs_a_network_stops_no_other(restore):
    restore("charts")
    deploy_set({"pullRequest": {"github": {}}}, elements({"server": "eu"}), helm={})
    report = api.lint(".")
    assert len(report.results) == 1 and "(pullRequest)" in report.errors[0].message
    write(".reslint.yaml", "unlisted: [ApplicationSet/shop]")
    assert not api.lint(".").errors


@pytest.mark.parametrize(
    "helm",
    [
        {"parameters": [{"name": "replicaCount", "value": "{{web.pods}}"}]},
        {"values": "tag: a\nreplicaCount: {{web.pods}}"},
    ],
)
def test_the_line_is_the_generators(restore, helm):
    restore("charts")
    write("envs/eu.yaml", "server: eu\nother: 3\nweb:\n  pods: 4\n")
    write("envs/us.yaml", "server: us\nweb: {pods: 4}\n")
    deploy_set(in_git("files", "envs/*.yaml"), helm=helm)
    commit()
    edit("envs/eu.yaml", "pods: 4", "pods: 3")
    assert line_of(api.lint("."), "replicas-even") == ("envs/eu.yaml", "pods: 3")
    for arguments in (["hook", "envs/eu.yaml"], ["check", ".", "--base", "HEAD"]):
        assert "envs/eu.yaml:4" in reslint(*arguments).stdout
    before = Path("argo/set.yaml").read_text()
    reslint("fix", ".", "--write", "--unsafe")
    assert Path("argo/set.yaml").read_text() == before
