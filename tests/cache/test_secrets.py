"""Even an opened entry holds no Secret's data, and the report is the same without it."""

import base64
import json
import re
from contextlib import suppress

import pytest
import yaml

import reslint_schemas
from reslint.sources.cache import secret_text
from reslint.sources.cache.sealed import SealedFile
from reslint.sources.cache.secret_text import InseparableError, facts_of
from reslint.sources.cache.secrets import without_secret_data
from tests.cache.repository import FILES, TEMPLATE
from tests.fix.helpers import WEB, run
from tests.git import commit
from tests.manifests import dump
from tests.sources.declared.objects import OWN
from tests.sources.flux.repository import of_flux, sync

SERVICE = """---
{apiVersion: v1, kind: Service, metadata: {name: api}, spec: {selector: {app: api}, ports: [{port: 80}]}}
"""  # noqa: E501
CALLER = f"""{TEMPLATE}\
          envFrom: [{{secretRef: {{name: s}}}}]
---
apiVersion: v1
kind: Secret
metadata: {{name: s}}
# Was {{{{ .Values.word }}}}
data:
  password: {{{{ b64enc .Values.word }}}}
stringData:
  API_URL: {{{{ .Values.url }}}}
"""


def secret(**fields):
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, **fields}


@pytest.fixture
def opened(monkeypatch):
    """Gives all that was stored, with whatever in it is base64 decoded."""
    files, append = [], SealedFile.append
    monkeypatch.setattr(SealedFile, "append", lambda f, text: (files.append(f), append(f, text)))

    def content():
        text = b"\n".join(record for file in files for record in file.records())
        for word in re.findall(rb"[\w+/]{4,}=*", text):
            with suppress(ValueError):
                text += base64.b64decode(word)
        return text

    return content


def same_in_each_run(repository, *options):
    """Return the report, and what the second run started."""
    first, _ = repository.check("--format=json", *options)
    again, started = repository.check("--format=json", *options)
    assert first == again == repository.check("--format=json", "--no-cache", *options)[0]
    return first, started


def test_a_call_is_inferred_from_a_secret_whose_data_is_not_stored(repository, opened):
    generator = "resources: [../base]\nsecretGenerator: [{name: t, literals: [token=canary]}]\n"
    repository.write(
        {
            "web/templates/web.yaml": CALLER,
            "prod.yaml": "word: canary\nurl: http://me:canary@api:80/canary?a=canary\n",
            "base/api.yaml": FILES["base/api.yaml"] + SERVICE,
            "overlay/kustomization.yaml": generator,
        }
    )
    report, started = same_in_each_run(repository)
    needs = [need for own in json.loads(report)["workloads"] for need in own.get("needs") or ()]
    assert [(need["name"], need["location"]["path"]) for need in needs] == [("api", "prod.yaml")]
    assert not started
    assert b"@api:80/" in opened() and b"canary" not in opened()


def test_a_release_whose_facts_cannot_be_told_apart_is_not_stored(repository, opened):
    repository.write({"web/templates/s.yaml": dump(secret(stringData={"motto": "canary"}))})
    repository.write({"prod.yaml": "replicas: 3\n"})
    assert same_in_each_run(repository)[1] == ["helm"]
    assert b"canary" not in opened()


def test_flux_reads_its_values_from_the_real_secret(repository, opened):
    (repository.folder / ".reslint.yaml").unlink()
    (repository.folder / "prod.yaml").unlink()
    spec = {"chart": {"spec": {"chart": "./web", "sourceRef": OWN}}, "interval": "1h"}
    spec["valuesFrom"] = [{"kind": "Secret", "name": "s"}]
    release = of_flux("helm.toolkit.fluxcd.io/v2", "HelmRelease", "web", spec=spec)
    values = secret(stringData={"values.yaml": "count: 7\npassword: canary\n"})
    values["metadata"]["namespace"] = release["metadata"]["namespace"]
    repository.write(
        {"web/templates/web.yaml": TEMPLATE.replace("Values.replicas", "Values.count")}
    )
    repository.write(
        {"apps/all.yaml": dump(release, values), "deploy/a.yaml": dump(sync("./apps"))}
    )
    commit(repository.folder)
    report, _ = same_in_each_run(repository)
    assert "invalid-manifest" not in report and b'"replicas": 7' in opened()
    assert b"canary" not in opened()


def test_own_stores_may_be_judged_on_any_setting_so_their_secrets_are_rendered(repository):
    stores = "stores: [{name: Own, images: [own], sign: 'word=1'}]\n"
    repository.write({".reslint.yaml": FILES[".reslint.yaml"] + stores, "prod.yaml": ""})
    repository.write({"web/templates/s.yaml": dump(secret(stringData={"token": "canary"}))})
    assert same_in_each_run(repository)[1] == ["helm"]


def test_fix_sees_no_change_in_a_secret(repository):
    generator = "resources: [../base]\nsecretGenerator: [{name: t, literals: [token=canary]}]\n"
    repository.write({"overlay/kustomization.yaml": generator, "base/api.yaml": WEB})
    repository.check()
    outputs = [
        run(repository.folder, "fix", "overlay", *own).output for own in ([], ["--no-cache"])
    ]
    assert outputs[0] == outputs[1] and "+++" in outputs[0]


@pytest.mark.parametrize("token", ["canary", "changed"])
def test_an_immutable_secret_is_compared_with_the_real_data(repository, token):
    repository.write({"overlay/kustomization.yaml": "resources: [s.yaml]\n"})
    repository.write(
        {"overlay/s.yaml": dump(secret(immutable=True, stringData={"token": "canary"}))}
    )
    commit(repository.folder)
    repository.write({"overlay/s.yaml": dump(secret(stringData={"token": token}))})
    assert "is immutable" in same_in_each_run(repository, "--base=HEAD")[0]


@pytest.mark.parametrize(
    ("key", "text", "kept"),
    [
        ("postgres-password", "postgres", "********"),
        ("RABBITMQ_ERLANG_COOKIE", "a b$c\n", "*****\n"),
        ("controller-0-id", "Apj33hZa8vhRPHWR", "*" * 16),
        ("ca", "-----BEGIN A-----\nAb\n-----", "*" * 26),
        ("SECRET_KEY_BASE", "dummy", "*****"),
        ("DB_HOST", "db.shop", "db.shop"),
        ("DB_PORT", "5432", "5432"),
        ("SEARCH_ENABLED", "false", "false"),
        ("url", "postgres://me:p@ss@db:5432/shop?a=b", "postgres://*******@db:5432/****?*=*"),
        ("dsn", "Host=db;Password=hunter2", "Host=db;********=*******"),
        ("hook", "https://hooks.example/T0/abc", "https://hooks.example/**/***"),
        ("KAFKA_CFG_PROCESS_ROLES", "broker,controller", "broker,controller"),
        (".dockerconfigjson", '{"auths":{"a.b":{"auth":"YQ"}}}', '{"auths":{"a.b":{"auth":"**"}}}'),
        (
            "rabbitmq.conf",
            "# old\ndefault_pass = guest\ncluster_nodes.1 = mq-0\nmotto = hi",
            "#****\ndefault_pass = *****\ncluster_nodes.1 = mq-0\nmotto = **",
        ),
        (
            "app.yaml",
            "db:\n  hosts:\n  - db\n  pin: 1234\nwords:\n- 'hi'\n",
            "db:\n  hosts:\n  - db\n  pin: ****\nwords:\n- '**'\n",
        ),
        (
            "a.json",
            '{\n "url": "nats://mq",\n "pin": 12,\n "tokens": [\n  "mq",\n  "a"\n ]\n}',
            '{\n "url": "nats://mq",\n "pin": **,\n "tokens": [\n  "**",\n  "*"\n ]\n}',
        ),
    ],
)
def test_what_is_kept_of_a_value(key, text, kept):
    assert facts_of(key, text) == kept


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("store", "hunter2"),
        ("peer", "$(OTHER)pass"),
        ("backing", "db"),
        ("password-of-the-master", "swordfish"),
        ("app.yaml", "passwords:\n  master: swordfish\n"),
        ("app.json", '{\n "passwords": {\n  "master": "swordfish"\n }\n}'),
        ("password", "me:12345"),
        ("JAVA_OPTS", "-Xmx2g -Dpassword=a"),
        ("run.sh", "A=1\nB=2\n"),
        ("sentinel.conf", "port 26379\nsentinel monitor a b 6379 2\n"),
        ("app.yaml", "password: |\n  role: a\n"),
    ],
)
def test_what_may_be_a_fact_or_a_credential_is_refused(key, text):
    with pytest.raises(InseparableError):
        facts_of(key, text)


@pytest.mark.parametrize(
    "fields",
    [
        {"data": {"token": "not base64"}},
        {"data": {"token": 5}},
        {"data": {"rest of a value": ""}},
        {"stringdata": {"token": "a"}},
        {"stringData": {"token": "${TOKEN}"}},
        {"metadata": {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": "{}"}}},
    ],
)
def test_a_secret_that_is_faulty_or_repeats_its_data_is_refused(fields):
    assert without_secret_data(dump(secret(**fields)).encode()) is None


def test_a_secret_in_a_list_loses_its_data_too():
    inner = secret(data={"a.jks": base64.b64encode(b"\x80canary").decode()})
    kept = without_secret_data(
        dump({"apiVersion": "v1", "kind": "List", "items": [inner]}).encode()
    )
    assert base64.b64decode(yaml.safe_load(kept)["data"]["a.jks"]) == b"\xff" * 7


def test_each_setting_of_a_store_or_a_heap_is_known_for_one():
    """Else `secret_data.json` lacks a word, and the cache would drop that setting."""
    keys = ("replicas", "peers", "cluster_name", "zone", "log", "node_id")
    stores = reslint_schemas.load("stores")["stores"]
    names = [name for store in stores for key in keys for name in store.get(key) or ()]
    names += [store["sign"] for store in stores if "sign" in store]
    names += [heap["setting"] for heap in reslint_schemas.load("stateful")["heaps"]]
    plain = (re.sub(r"\[(\w)\w+\]", r"\1", name).replace("[-_]", "_") for name in names)
    assert [n for n in plain if n[0] != "-" and not secret_text._fits("settings", n)] == []
