"""Stock servers behind one Service, where nothing in sight could make them replicate."""

import re

from reslint.model.programs.process import Process
from reslint.model.programs.stores import Store
from reslint.model.services.service import is_headless
from reslint.read.document import Document

#: Their controllers only keep pods running. Any other may be an operator that joins the servers.
_PLAIN_GROUPS = ("", "apps", "apps.openshift.io", "argoproj.io")
#: What stands in a file whose text was redacted, is encrypted, or is filled in later.
_PLACEHOLDER = r"\s*([^\s=]+|ENC\[.*)\s*"


def service_of_separate_servers(process: Process, store: Store) -> Document | None:
    """The Service by which clients reach the pods, though each has data of its own.

    The clients of a headless one may pick their pod, but no other stands in for it.
    """
    if not _keeps_data_in_each_pod(process, store) or _may_replicate(process, store):
        return None
    for_clients = (service for service in process.services if not _is_for_metrics(service))
    return min(for_clients, key=is_headless, default=None)


def _is_for_metrics(service: Document) -> bool:
    names = [port["name"].text for port in service["spec"]["ports"]]
    return bool(names) and all("metric" in name for name in names)


def _keeps_data_in_each_pod(process: Process, store: Store) -> bool:
    workload = process.workload
    if not store.replicates or workload.floor < 2:
        return False
    if not (process.shows(store.alone) if store.alone else process.image in store.images):
        return False
    is_cache = store.may_be_a_cache and not workload.claims
    return not is_cache and all(claim.per_pod for claim in workload.claims)


def _may_replicate(process: Process, store: Store) -> bool:
    document = process.workload.document
    if document["metadata"]["ownerReferences"] or document.group not in _PLAIN_GROUPS:
        return True
    # Variables alone make Bitnami's images replicate.
    if "bitnami" in process.container.image and process.lacks_variables:
        return True
    files = process.configs(".conf", ".cfg", ".cnf")
    if any(re.fullmatch(_PLACEHOLDER, file.value or "") for file in files):
        return True
    others = process.others
    if any(not other.container.is_init and not other.is_companion for other in others):
        return True
    return any(
        each.runs_unseen_script
        or each.lacks_config
        or each.shows(store.replicates)
        or re.search(store.replicates, each.actions)
        for each in (process, *others)
    ) or any(job.says(store.replicates) for job in process.jobs)
