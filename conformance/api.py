"""A minimal client for an API server on loopback."""

import contextlib
import http.client
import json
import re
import ssl
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from conformance.errors import ConformanceError
from reslint.record import Record

Obj = dict[str, Any]

HOST = "127.0.0.1"
NETWORK_ERRORS = (OSError, http.client.HTTPException)

# kind -> (API prefix, plural). Other kinds are reached by giving `Api.request` their path.
KINDS = {
    "Deployment": ("/apis/apps/v1", "deployments"),
    "StatefulSet": ("/apis/apps/v1", "statefulsets"),
    "ReplicaSet": ("/apis/apps/v1", "replicasets"),
    "ControllerRevision": ("/apis/apps/v1", "controllerrevisions"),
    "DaemonSet": ("/apis/apps/v1", "daemonsets"),
    "Job": ("/apis/batch/v1", "jobs"),
    "Pod": ("/api/v1", "pods"),
    "Service": ("/api/v1", "services"),
    "ServiceAccount": ("/api/v1", "serviceaccounts"),
    "ConfigMap": ("/api/v1", "configmaps"),
    "ResourceQuota": ("/api/v1", "resourcequotas"),
    "LimitRange": ("/api/v1", "limitranges"),
    "PersistentVolumeClaim": ("/api/v1", "persistentvolumeclaims"),
    "PersistentVolume": ("/api/v1", "persistentvolumes"),
    "Namespace": ("/api/v1", "namespaces"),
    "Node": ("/api/v1", "nodes"),
    "PodDisruptionBudget": ("/apis/policy/v1", "poddisruptionbudgets"),
    "PriorityClass": ("/apis/scheduling.k8s.io/v1", "priorityclasses"),
    "StorageClass": ("/apis/storage.k8s.io/v1", "storageclasses"),
    "VolumeAttachment": ("/apis/storage.k8s.io/v1", "volumeattachments"),
}


def collection(kind: str, namespace: str | None = None) -> str:
    if kind not in KINDS:
        raise ConformanceError(f"kind {kind} is not supported")
    prefix, plural = KINDS[kind]
    return f"{prefix}/namespaces/{namespace}/{plural}" if namespace else f"{prefix}/{plural}"


def url(kind: str, obj: Obj) -> str:
    metadata = obj["metadata"]
    return f"{collection(kind, metadata.get('namespace'))}/{metadata['name']}"


class Response(Record):
    status: int
    body: Obj  # empty unless the answer is a JSON object
    warnings: list[str]  # the text of each Warning header

    @property
    def ok(self) -> bool:
        return self.status < 300


def _warning_texts(headers: Iterable[str]) -> list[str]:
    """A header holds one or more of: 299 - "quoted text"."""
    quoted = (text for header in headers for text in re.findall(r'"((?:[^"\\]|\\.)*)"', header))
    # http.client reads headers as Latin-1; the server wrote UTF-8.
    return [re.sub(r"\\(.)", r"\1", text).encode("latin-1").decode() for text in quoted]


class Api:
    """Requests share one connection, so send them from one thread. Watches have their own."""

    def __init__(self, port: int, ca: Path, token: str) -> None:
        self._port = port
        self._tls = ssl.create_default_context(cafile=str(ca))
        self._headers = {"Authorization": f"Bearer {token}"}
        self._connection = http.client.HTTPSConnection(HOST, port, context=self._tls, timeout=120)
        self._last_used = time.monotonic()

    def close(self) -> None:
        self._connection.close()

    def request(
        self,
        method: str,
        path: str,
        body: Obj | bytes | None = None,
        content_type: str | None = None,
    ) -> Response:
        """Send anything to any path, query included, and return the answer whatever it is."""
        media = "strategic-merge-patch+json" if method == "PATCH" else "json"
        headers = {**self._headers, "Content-Type": content_type or f"application/{media}"}
        payload = json.dumps(body).encode() if isinstance(body, dict) else body
        if time.monotonic() - self._last_used > 60:
            self.close()  # the server drops idle connections; the next request reopens
        self._last_used = time.monotonic()
        try:
            self._connection.request(method, path, payload, headers)
            response = self._connection.getresponse()
            data = response.read()
        except NETWORK_ERRORS:
            self.close()
            raise
        return Response(
            status=response.status,
            body=json.loads(data) if data.startswith(b"{") else {},
            warnings=_warning_texts(response.headers.get_all("Warning", [])),
        )

    def call(self, method: str, path: str, body: Obj | None = None, ok: Iterable[int] = ()) -> Obj:
        """The answer's body. An error status that is not in ``ok`` raises."""
        answer = self.request(method, path, body)
        if not answer.ok and answer.status not in ok:
            raise ConformanceError(f"{method} {path}: {answer.status} {answer.body.get('message')}")
        return answer.body

    def create(self, obj: Obj, ok: Iterable[int] = ()) -> Obj:
        path = collection(obj["kind"], obj["metadata"].get("namespace"))
        return self.call("POST", f"{path}?fieldValidation=Strict", obj, ok)

    def items(self, kind: str) -> list[Obj]:
        return list(self.call("GET", collection(kind))["items"])

    def watch(self, path: str, field_selector: str = "") -> Iterator[Obj]:
        """Yield events, starting with the objects that exist, until the watch ends."""
        query = f"watch=1&resourceVersion=0&timeoutSeconds=86400&fieldSelector={field_selector}"
        connection = http.client.HTTPSConnection(HOST, self._port, context=self._tls)
        with contextlib.closing(connection), contextlib.suppress(*NETWORK_ERRORS, ValueError):
            while True:
                connection.request("GET", f"{path}?{query}", headers=self._headers)
                response = connection.getresponse()
                if response.status != http.client.TOO_MANY_REQUESTS:
                    break
                response.read()  # the server's watch cache is still starting
                time.sleep(0.5)
            for event in map(json.loads, response):
                if event.get("type", "ERROR") == "ERROR":
                    return
                yield event
