"""Load balancers and file shares that a cloud keeps in one zone, as zonal.json has them."""

import re

import reslint_schemas
from reslint.config.settings import Settings
from reslint.model.cluster.nodes import Cluster
from reslint.model.kube.inventory import Inventory
from reslint.model.services.service import Service
from reslint.model.workloads.pvcs import Claim
from reslint.read.document import Field
from reslint.record import Record


class Zonal(Record):
    """Why something is in one zone, and how to change that."""

    at: Field
    cause: str
    hint: str
    #: What stands for the zone, such as a subnet. Empty where the cloud chooses.
    zone: str = ""


def zonal_load_balancer(service: Service, settings: Settings, cluster: Cluster) -> Zonal | None:
    """Return why a Service's load balancer is in one zone, if it is known to be."""
    annotations, spec = service.document["metadata"]["annotations"], service.document["spec"]
    profile = cluster.revealed if settings.is_profile_assumed else settings.profile.name
    for entry in reslint_schemas.load("zonal")["load_balancers"]:
        at = annotations[entry["annotation"]]
        if at.text and "," not in at.text.strip(", "):
            return Zonal(at, entry["cause"].format(at.text), entry["hint"], at.text)
        always = entry.get("always")
        if always and not at.text and not spec["loadBalancerClass"]:
            is_annotated = any(key.startswith(always["prefix"]) for key in annotations.labels)
            if is_annotated or profile in always["profiles"]:
                return Zonal(spec["type"], always["cause"], entry["hint"], always["zone"])
    return None


def zonal_file_share(claim: Claim, inventory: Inventory) -> Zonal | None:
    """Return why a shared file system is kept in one zone, if it is known to be."""
    if claim.volume:
        return None  # It was made beforehand, whatever its class says.
    storage_class = inventory.find("StorageClass", None, claim.class_name)
    for entry in reslint_schemas.load("zonal")["file_shares"]:
        if storage_class is None:
            is_zonal = claim.class_name in entry["classes"]
        else:
            written = {k.lower(): v for k, v in storage_class["parameters"].labels.items()}
            value = next(filter(None, map(written.get, entry["parameters"])), "")
            is_zonal = (
                storage_class["provisioner"].text in entry["provisioners"]
                and not re.search(entry["regional"], value, re.IGNORECASE)
                and written.keys().isdisjoint(entry.get("decided_elsewhere_by", ()))
            )
        if is_zonal:
            cause = f"StorageClass {claim.class_name} {entry['cause']}"
            return Zonal(claim.at, cause, entry["hint"])
    return None
