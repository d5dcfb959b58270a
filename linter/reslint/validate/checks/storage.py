"""PersistentVolumeClaims, LimitRanges, ResourceQuotas, ConfigMaps and Secrets."""

from itertools import pairwise

from reslint.model.kube.quantity import parse_quantity
from reslint.validate.checks.registry import checks
from reslint.validate.faults import FACTS, Fault, Faults, Struct, forbidden, missing, repeats, under
from reslint.validate.syntax import one_of
from reslint.wording import closest, did_you_mean

_MOST_DATA_BYTES = 2**20
_limit_type = one_of("Container", "Pod", "PersistentVolumeClaim")


@checks("PersistentVolumeSpec")
def _access_modes(spec: Struct, _minor: int) -> Faults:
    if "ReadWriteOncePod" in spec["accessModes"] and len(set(spec["accessModes"])) > 1:
        yield Fault(("accessModes",), "cannot combine ReadWriteOncePod with another", "Keep one.")


@checks("PersistentVolumeClaimSpec")
def _claim(spec: Struct, minor: int) -> Faults:
    yield from _access_modes(spec, minor)
    place = ("resources", "requests", "storage")
    size = parse_quantity(((spec.get("resources") or {}).get("requests") or {}).get("storage"))
    if size is None:
        yield missing(*place)
    elif size <= 0:
        yield Fault(place, "must be greater than zero", "Give the size of the volume.")


@checks("LimitRangeSpec")
def _limit_range(spec: Struct, _minor: int) -> Faults:
    return repeats(spec, "limits", "type")


@checks("LimitRangeItem")
def _limit(item: Struct, _minor: int) -> Faults:
    if "/" not in item["type"]:
        yield from under(_limit_type(item["type"]), "type")
    for key in ("default", "defaultRequest"):
        if item["type"] == "Pod" and item.get(key):
            yield forbidden(key, when="with type Pod")
    bounds: dict[str, list[tuple[str, int]]] = {}
    for key in ("min", "defaultRequest", "default", "max"):
        for name, value in (item.get(key) or {}).items():
            bounds.setdefault(name, []).append((key, parse_quantity(value) or 0))
    for name, rising in bounds.items():
        for (key, amount), (next_key, next_amount) in pairwise(rising):
            if amount > next_amount:
                hint = "Keep min, defaultRequest, default and max in rising order."
                yield Fault((key, name), f"is above its {next_key}", hint)
    has_size = any(key in ("min", "max") for key, _ in bounds.get("storage", ()))
    if item["type"] == "PersistentVolumeClaim" and not has_size:
        yield Fault((), "needs a min or a max for storage", "Set max.storage.")


@checks("ResourceQuotaSpec")
def _quota(spec: Struct, _minor: int) -> Faults:
    known = FACTS["quota_resources"]
    for name in spec.get("hard") or ():
        if name not in known and "/" not in name and "hugepages-" not in name:
            text = f"is not a resource of a quota{did_you_mean(closest(name, known))}"
            yield Fault(("hard", name), text, "Count other objects as count/RESOURCE.GROUP.")


@checks("ConfigMap")
def _config_map(config: Struct, _minor: int) -> Faults:
    data = config.get("data") or {}
    for key in config.get("binaryData") or ():
        if key in data:
            yield Fault(("binaryData", key), "is in data too", "Keep one.")
    if sum(len(text) for text in data.values() if text) > _MOST_DATA_BYTES:
        yield Fault(("data",), "holds more than 1 MiB", "Split it, or use a volume.")


@checks("Secret")
def _secret(secret: Struct, _minor: int) -> Faults:
    keys = {*(secret.get("data") or ()), *(secret.get("stringData") or ())}
    required = FACTS["secret_keys"].get(secret.get("type"), ())
    if absent := [key for key in required if key not in keys]:
        text = f"needs {' and '.join(absent)} for this type of Secret"
        yield Fault(("data",), text, "Add what is missing, or use type Opaque.")
