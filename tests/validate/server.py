"""Asks a real API server. To compare every mutant with it: python -m tests.validate.server"""

import contextlib
import re

from conformance.control_plane import api_server
from tests.validate.cases import mutants, refused

_CLUSTER_WIDE = re.compile("Cluster.*|.*Class|.*Configuration")
_REVISION_LABELS = {"Deployment": "pod-template-hash", "StatefulSet": "controller-revision-hash"}


@contextlib.contextmanager
def dry_runs(*more_flags):
    """A function that gives the server's reason to refuse an object or its pod, or ""."""
    # These two plugins judge a pod by what else is in the cluster, which a manifest cannot show.
    flags = ("--allow-privileged", "--disable-admission-plugins=ServiceAccount,Priority")
    with api_server(*flags, *more_flags) as server:
        yield lambda data: _reason(server.api, data) or _reason_for_pod(server.api, data)


def _reason(api, data):
    version, kind = data["apiVersion"], data["kind"]
    plural = re.sub("ys$", "ies", re.sub("sss$", "sses", kind.lower() + "s"))
    scope = "" if _CLUSTER_WIDE.fullmatch(kind) else "/namespaces/default"
    path = f"/{'api' if version == 'v1' else 'apis'}/{version}{scope}/{plural}"
    answer = api.request("POST", f"{path}?dryRun=All&fieldValidation=Strict", data)
    assert answer.status in (201, 400, 404, 422, 500), answer
    return "" if answer.ok else answer.body.get("message", "not served")


def _reason_for_pod(api, data):
    """No controller runs, so the claims and the pod are made here as it would make them."""
    spec = data.get("spec") or {}
    template = spec.get("jobTemplate", {}).get("spec", spec).get("template")
    if not template:
        return ""
    labels = dict((template.get("metadata") or {}).get("labels") or {})
    if key := _REVISION_LABELS.get(data["kind"]):
        prefix = f"{data['metadata']['name']}-" if data["kind"] == "StatefulSet" else ""
        labels[key] = f"{prefix}5d8f7c9b64"
    pod = {"serviceAccountName": "default", **template["spec"]}
    for claim in spec.get("volumeClaimTemplates") or ():
        if reason := _reason(api, {**claim, "apiVersion": "v1", "kind": "PersistentVolumeClaim"}):
            return reason
        name = claim["metadata"]["name"]
        others = [volume for volume in pod.get("volumes") or () if volume["name"] != name]
        pod["volumes"] = [*others, {"name": name, "persistentVolumeClaim": {"claimName": name}}]
    metadata = {"name": "pod", "labels": labels}
    return _reason(api, {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod})


def main():
    counts = dict.fromkeys(("both accept", "both refuse", "missed", "falsely refused"), 0)
    with dry_runs() as ask:
        for name, data in mutants():
            reason, ours = ask(data), refused(data)
            if bool(reason) == bool(ours):
                counts["both refuse" if ours else "both accept"] += 1
            else:
                verdict = "falsely refused" if ours else "missed"
                counts[verdict] += 1
                print(f"{verdict}: {name}\n    {reason or ours[0].message}")
    print(counts)


if __name__ == "__main__":
    main()
