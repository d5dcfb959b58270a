"""The clusters that Argo CD knows, and the one that an Application is deployed to."""

import base64
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from weakref import WeakKeyDictionary

from reslint.printable import without_credentials
from reslint.read.document import Document, Field
from reslint.read.files import documents_in
from reslint.sources.argocd.application import ArgoApplication
from reslint.sources.environments.names import environment_of, steps_of
from reslint.sources.references import References
from reslint.sources.source import Target

IN_CLUSTER, LOCAL_SERVER = "in-cluster", "https://kubernetes.default.svc"
SECRET_TYPE = "argocd.argoproj.io/secret-type"
#: By kind, where an object describes the Secret that comes of it.
_KINDS = {
    "Secret": (),
    "SealedSecret": ("spec", "template"),
    "ExternalSecret": ("spec", "target", "template"),
}


class ClusterSecret(NamedTuple):
    """What a cluster's Secret tells, without its credentials. What is encrypted is empty."""

    name: str
    server: str
    project: str
    metadata: Field


class _Seen(NamedTuple):
    """The Secrets of the files, and those of the renders so far."""

    written: list[ClusterSecret]
    #: How many objects had been read, and the Secrets among them.
    objects: int
    read: list[ClusterSecret]


_SEEN: WeakKeyDictionary[References, _Seen] = WeakKeyDictionary()
_HAVE_NAMESAKES: WeakKeyDictionary[References, bool] = WeakKeyDictionary()


def cluster_secrets(references: References, deployer: Document) -> list[ClusterSecret]:
    """Return those that were rendered so far, and the others in the repository's files."""
    seen = _SEEN.get(references)
    if not seen or seen.objects != len(references.read):
        written = seen.written if seen else _written_secrets(references, deployer)
        documents = (found for kind in _KINDS for found in references.read.get((kind, None), ()))
        read = [secret for document in documents for secret in _secret_in(document)]
        seen = _SEEN[references] = _Seen(written, len(references.read), read)
    return list({(own.name, own.server): own for own in (*seen.written, *seen.read)}.values())


def _written_secrets(references: References, deployer: Document) -> list[ClusterSecret]:
    root, sign = references.root, SECRET_TYPE.encode()
    files = () if deployer.path == "-" else references.search(references.top_around(deployer)).files
    documents = documents_in(root, (path for path in files if sign in root.content_of(path)))
    return [secret for document in documents for secret in _secret_in(document)]


def _secret_in(document: Document) -> Iterator[ClusterSecret]:
    secret = document.root.follow(_KINDS[document.kind]) if document.kind in _KINDS else None
    if secret is None or secret["metadata"]["labels"][SECRET_TYPE].text != "cluster":
        return
    document.reveal()
    secret = document.root.follow(secret.path)

    def value(key: str) -> str:
        text = secret["stringData"][key].as_written or secret["data"][key].as_written
        if document.kind == "Secret" and not secret["stringData"][key]:
            with suppress(ValueError):
                text = base64.b64decode(text, validate=True).decode().strip()
        return "" if text.startswith("ENC[") or "{{" in text else text

    yield ClusterSecret(
        value("name"), _address(value("server")), value("project"), secret["metadata"]
    )


def destination_of(application: ArgoApplication) -> str | None:
    """Return the cluster's name; None for that of the target that holds the Application."""
    destination, references = application.spec["destination"], application.references
    name, server = destination["name"].as_written, _address(destination["server"].text)
    if server and not name:
        secrets = cluster_secrets(references, application.deployer)
        names = {secret.name for secret in secrets if secret.server == server and secret.name}
        name = names.pop() if len(names) == 1 else IN_CLUSTER if server == LOCAL_SERVER else server
    if name != IN_CLUSTER:
        return name or None
    return _own_cluster(application.deployer, references)


def _own_cluster(deployer: Document, references: References) -> str | None:
    """The cluster of the Argo CD that reads this object."""
    holder, config = references.holder_of(deployer), references.config
    if not isinstance(holder, Target):
        return IN_CLUSTER
    entry = config if holder.at is None or not holder.at["cluster"] else holder.at
    if holder.is_declared or entry["cluster"].text:
        return None
    # Each values file of a chart of Applications is installed on an Argo CD of its own.
    if holder.takes_values and (environment := (holder.name or "").partition("@")[2]):
        return environment
    if (place := _environment(deployer, references)) and _has_namesakes(deployer, references):
        return place
    # What is applied by hand shares the nodes that the user has described.
    is_described = entry["cluster"] or holder.settings.cluster.are_nodes_known
    return None if is_described and not config["clusters"][IN_CLUSTER] else IN_CLUSTER


def _environment(deployer: Document, references: References) -> str | None:
    holder = references.holder_of(deployer)
    place = holder.name if holder and holder.is_rendered else os.path.splitext(deployer.path)[0]
    steps = steps_of(place or "")  # The first counts: `prod/dev-portal` is in production.
    return next(filter(None, (environment_of(steps[: n + 1]) for n in range(len(steps)))), None)


def _has_namesakes(deployer: Document, references: References) -> bool:
    """Whether environments repeat an Application's name, and so have an Argo CD each."""
    if references not in _HAVE_NAMESAKES:
        environments = defaultdict(set)
        for kind in ("Application", "ApplicationSet"):
            written = references.written(references.top_around(deployer), kind, None)
            for own in (*written, *references.read.get((kind, None), ())):
                environments[kind, own.namespace, own.name].add(_environment(own, references))
        _HAVE_NAMESAKES[references] = any(len(own - {None}) > 1 for own in environments.values())
    return _HAVE_NAMESAKES[references]


def _address(server: str) -> str:
    address = without_credentials(server).rstrip("/")
    is_local = address.removesuffix(":443").removesuffix(".cluster.local") == LOCAL_SERVER
    return LOCAL_SERVER if is_local else address
