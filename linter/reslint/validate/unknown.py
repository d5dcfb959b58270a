"""What the author of an unknown field probably meant."""

from functools import lru_cache

from reslint.config.versions import shipped_versions
from reslint.read.document import FieldPath
from reslint.read.stray_keys import is_field_name
from reslint.validate.faults import Fault, Stage
from reslint.validate.schemas import SchemaNode, Schemas, reference, schemas_of
from reslint.wording import closest, did_you_mean

_DEEPEST_SEARCH = 3
_NEAR_CERTAIN = 0.85
# They are in many definitions, so that finding one nearby says nothing.
_COMMON_FIELDS = ("apiVersion", "key", "kind", "name", "status", "type", "value")
_UNKNOWN = "is not a known field"
_A_LABEL = f"{_UNKNOWN}; did you mean to put it under matchLabels?"

#: A definition, and the field that leads to it.
_Step = tuple[str, str]


def explain(schemas: Schemas, root: str, path: FieldPath) -> Fault:
    """The fault for the unknown field at this path below the definition `root`."""
    keys = tuple(step for step in path if isinstance(step, str))
    text, hint = _explain(schemas, root, keys)
    # A near miss of one of Kubernetes' own fields is no stray text.
    is_stray = text in (_UNKNOWN, _A_LABEL) or not is_field_name(keys[-1])
    return Fault(path, text, hint, Stage.UNKNOWN_FIELD, is_stray)


@lru_cache(maxsize=1024)
def _explain(schemas: Schemas, root: str, keys: tuple[str, ...]) -> tuple[str, str]:
    key, chain = keys[-1], _chain(schemas, root, keys[:-1])
    owner = chain[-1][0]
    if since := _first_version(schemas, owner, key):
        hint = f"Remove it, or pass --kube-version if the cluster is newer than {schemas.version}."
        return f"is not served until {since}", hint
    spelling = closest(key, schemas.properties(owner), _NEAR_CERTAIN)
    if not spelling and (place := _places_of_fields(schemas, chain).get(key)):
        return f"does not belong here; did you mean to put it {place}?", f"Move it {place}."
    spelling = spelling or closest(key, schemas.properties(owner))
    if not spelling and owner.endswith(".LabelSelector"):
        return _A_LABEL, "Move it there."
    hint = f"Rename it to {spelling}." if spelling else "Remove it, or check its indentation."
    return _UNKNOWN + did_you_mean(spelling), hint


def _chain(schemas: Schemas, root: str, keys: tuple[str, ...]) -> tuple[_Step, ...]:
    chain = [(root, "")]
    steps = iter(keys)
    for key in steps:
        node = schemas.properties(chain[-1][0]).get(key, {})
        if node.get("additionalProperties"):
            node = node["additionalProperties"]
            next(steps, None)
        chain.append((reference(node.get("items", node)), _shown(key, node)))
    return tuple(chain)


def _first_version(schemas: Schemas, owner: str, key: str) -> str:
    """The later version that brings this field, if one does."""
    versions = shipped_versions()
    if key not in schemas_of(versions[-1]).properties(owner):
        return ""
    later = versions[versions.index(schemas.version) + 1 :]
    return next(version for version in later if key in schemas_of(version).properties(owner))


@lru_cache(maxsize=256)
def _places_of_fields(schemas: Schemas, chain: tuple[_Step, ...]) -> dict[str, str]:
    """Where each field of the neighbourhood belongs; the nearest place wins."""
    places = []
    for up in range(len(chain)):
        above = chain[: len(chain) - up]
        level = [(above[-1][0], tuple(key for _, key in above[1:]))]
        for down in range(_DEEPEST_SEARCH + 1):
            places += [(up + down, down, name, route) for name, route in level]
            level = [
                (child, (*route, key))
                for name, route in level
                for child, key in _children(schemas, name)
            ]
    found: dict[str, str] = {}
    for distance, _, name, route in sorted(places, key=lambda entry: entry[:2]):
        place = f"under {'.'.join(route[-3:])}" if route else "further out"
        for key in schemas.properties(name):
            if distance <= _DEEPEST_SEARCH + 1 and (distance <= 1 or key not in _COMMON_FIELDS):
                found.setdefault(key, place)
    return found


def _children(schemas: Schemas, name: str) -> list[_Step]:
    return [
        (child, _shown(key, node))
        for key, node in schemas.properties(name).items()
        if key not in ("status", "managedFields") and (child := reference(node.get("items", node)))
    ]


def _shown(key: str, node: SchemaNode) -> str:
    return f"{key}[]" if "items" in node else key
