"""What cannot be read is named with its line, and what was never a manifest is passed over."""

import pytest

from reslint.read import limits
from tests.read.samples import DEPLOYMENT, HEAD, SERVICE, error_of, kinds, only, read

BROKEN = {
    "indentation": (f"{HEAD}spec:\n    a: 1\n  b: 2\n", "check the indentation", 6),
    "tab": (f"{HEAD}spec:\n\ta: 1\n", "tab", 5),
    "open quote": (f'{HEAD}a: "one\nb: 2\n', "quote is not closed", 4),
    "open bracket": (f"{HEAD}a: [one\nb: 2\nc: 3\n", "did not find expected ','", 4),
    "no colon": (f"{HEAD}replicas\nb: 2\n", "needs a colon", 4),
    "conflict": (f"{HEAD}<<<<<<< HEAD\na: 1\n", "merge conflict", 4),
    "fence": (f"```yaml\n{HEAD}```\n", "code fence", 1),
    "slashes": (f"{HEAD}// a comment\na: 1\n", "starts with `#`", 4),
    "no-break space": (HEAD.replace(" ", "\xa0", 1), "no-break space", 1),
    "no kind": ("apiVersion: v1\nmetadata: {name: a}\n", "it has no kind", 1),
    "miscased kind": (HEAD.replace("kind", "Kind"), "`Kind` must be spelt `kind`", 1),
    "kind is a list": (HEAD.replace("Sample", "[a]"), "it has no kind", 1),
    "bare list": ("- apiVersion: v1\n  kind: Pod\n", "`kind: List`", 1),
    "value": (f"{HEAD}a: {{{{ .Values.a }}}}\n", "unrendered Helm template", 4),
    "condition": (f"{{{{- if .Values.on }}}}\n{HEAD}{{{{- end }}}}\n", "helm template", 1),
    "include": (f'{HEAD}a:\n  {{{{- include "a" . | nindent 2 }}}}\n', "unrendered", 5),
    "quotes": (f'{HEAD}a: "{{{{ .Values.a | default "b" }}}}"\n', "unrendered", 4),
    "name": (SERVICE.replace("web", "web-{{ .Release.Name }}"), "unrendered", 4),
}


@pytest.mark.parametrize("lenient", [False, True])
@pytest.mark.parametrize("name", BROKEN)
def test_broken_document(name, lenient):
    text, cause, line = BROKEN[name]
    alone = error_of(text, lenient=lenient)
    assert cause in alone.message
    assert alone.location.line == line

    reading = read(f"{SERVICE}---\n{text}---\n{DEPLOYMENT}", lenient=lenient)
    assert kinds(reading) == ["Service", "Deployment"]
    assert [(e.message, e.location.line) for e in reading.errors] == [(alone.message, line + 5)]


@pytest.mark.parametrize(
    ("text", "cause", "line", "found"),
    [
        (f"{SERVICE}...\n\n{DEPLOYMENT}", "silently drop", 7, ["Service"]),
        (f"{SERVICE}--- {{apiVersion: v1, kind: Pod}}\n", "after `---`", 5, ["Service", "Pod"]),
        (f"%YAML 1.1\n---\n{SERVICE}", "%YAML", 1, ["Service"]),
        (f"{SERVICE}\r---\n{SERVICE}", "kubectl drops", 5, []),
        ('# two\n{"apiVersion": "v1", "kind": "A"}\n{"kind": "B"}\n', "with `---`", 3, []),
        ('[{"apiVersion": "v1", "kind": "A"}]', "bare list", 1, []),
        (f"{SERVICE}---\nError: failed\n", "Helm failed", 6, ["Service"]),
        (f"{SERVICE}---\nError: at (a.yaml:1): b: c\n", "Helm failed", 6, ["Service"]),
    ],
)
def test_what_kubectl_drops_or_refuses(text, cause, line, found):
    reading = read(text)
    assert kinds(reading) == found
    assert [(cause in e.message, e.location.line) for e in reading.errors] == [(True, line)]


@pytest.mark.parametrize("position", range(3))
def test_broken_value_in_a_json_stream(position):
    lines = ['{"apiVersion": "v1", "kind": "A"}'] * 3
    lines[position] = '{"apiVersion": "v1" "kind": "B"}'
    reading = read("\n".join(lines))
    assert kinds(reading) == ["A", "A"]
    assert [str(error) for error in reading.errors] == [
        f"in.yaml:{position + 1}:21: not valid JSON: expecting ',' delimiter"
    ]


def test_a_template_is_named_once():
    assert "unrendered" in error_of("---\n".join([BROKEN["value"][0]] * 3)).message


def test_braces_in_strings_are_text():
    rules = f"{HEAD}a: '{{{{ $value }}}}'\nb: |\n  {{{{ .Values.b }}}}\nc: on {{{{ $node }}}}\n"
    assert only(rules).data["b"] == "{{ .Values.b }}\n"
    assert "unrendered" not in error_of(f"{rules}d: [\n").message


@pytest.mark.parametrize(
    "value", ["*hunter2", "!!int hunter2", '"hunter2', "hunter2: a", "{{hunter2}}", "@hunter2"]
)
def test_errors_do_not_quote_secrets(value):
    error = error_of(f"apiVersion: v1\nkind: Secret\nstringData:\n  password: {value}\n")
    assert "hunter2" not in str(error)


FOREIGN = {
    "values": "kind: Deployment\nreplicas: 2\n",
    "broken values": "image: [\nkind: DaemonSet\n",
    "values with objects": "extra:\n- apiVersion: v1\n  kind: Pod\n  a: {{ b }}\n",
    "GitLab CI": "test:\n  script: !reference [.kind, script]\n",
    "Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n",
    "Grafana": "apiVersion: 1\ndatasources: []\n",
    "kustomization": "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n",
    "bare kustomization": "kind: Kustomization\nresources: []\n",
    "kind cluster": "apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster\n",
    "broken Skaffold": "apiVersion: skaffold/v4\nkind: Config\nbuild: [\n",
    "audit policy": "apiVersion: audit.k8s.io/v1\nkind: Policy\nmetadata: {}\n",
    "kubeadm": "apiVersion: kubeadm.k8s.io/v1beta4\nkind: InitConfiguration\nmetadata: {}\n",
    "Backstage": "apiVersion: backstage.io/v1alpha1\nkind: Component\nspec: {}\n",
    "Backstage template": "apiVersion: scaffolder.backstage.io/v1beta3\nkind: Template\nspec: {}\n",
    "kubeconfig": "apiVersion: v1\nkind: Config\nclusters: []\n",
    "JSON patch": '[{"op": "replace", "path": "/kind", "value": "Pod"}]',
    "package.json": '{"name": "kind-of", "version": "1.0.0"}',
    "JSON with comments": '{\n  // kind\n  "a": 1\n}',
    "binary": b"\0\1\2",
    "text": "hello",
}


@pytest.mark.parametrize("name", FOREIGN)
def test_foreign_file(name):
    reading = read(FOREIGN[name], lenient=True)
    assert (reading.documents, reading.errors, reading.passed_over) == ([], [], 1)
    assert read(FOREIGN[name]).errors


def test_a_stray_document_among_manifests_is_an_error_in_a_folder_too():
    assert "no apiVersion and no kind" in error_of(f"{SERVICE}---\na: 1\n", lenient=True).message


def test_a_tool_may_share_a_file_with_manifests():
    reading = read(f"{FOREIGN['kind cluster']}---\n{SERVICE}", lenient=True)
    assert (kinds(reading), reading.errors) == (["Service"], [])


def alias_bomb(leaf):
    levels = (f"l{n + 1}: &l{n + 1} [{f'*l{n}, ' * 9}]\n" for n in range(4))
    return f"{HEAD}l0: &l0 {leaf}\n{''.join(levels)}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEAD}a: {'[' * 100_000}", limits.TOO_DEEP),
        (f"{HEAD}a:\n{'- ' * 100_000}", limits.TOO_DEEP),
        (f"{HEAD}a: &a {'[' * 60}{']' * 60}\nb: {'[' * 60}*a{']' * 60}", limits.TOO_DEEP),
        ('{"a":' * 101 + "1" + "}" * 101, limits.TOO_DEEP),
        ('{"a":' * 100_000, limits.TOO_DEEP),
        (alias_bomb(f"[{'a, ' * 100}]"), limits.TOO_MANY_ALIASES),
        (alias_bomb("a" * 100_000), limits.TOO_MANY_ALIASES),
    ],
    ids=["flow", "block", "through an alias", "JSON", "endless JSON", "values", "long string"],
)
def test_past_a_limit(text, message):
    assert error_of(text).message == message


def test_at_the_nesting_limit():
    inner = limits.MAX_DEPTH - 1
    assert only(f"{HEAD}a: {'[' * inner}{']' * inner}").locate(("a", *[0] * inner)).line == 4


def test_too_large(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 50)
    assert error_of(DEPLOYMENT, lenient=True).message == limits.TOO_LARGE
    assert read("kind: of values\n" * 10, lenient=True).passed_over == 1


def test_too_many_errors():
    errors = read("a: [\n---\n" * 1000).errors
    assert (len(errors), errors[-1].message) == (limits.MAX_ERRORS + 1, limits.TOO_MANY_ERRORS)
