"""The descriptions of data stores: those of `stores.json`, and the user's own."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import reslint_schemas
from reslint.record import Record, replace

#: The entries of `stores` in the config.
OwnStores = Sequence[Mapping[str, Any]]


class Store(Record):
    """One system. `stores` in config.schema.json says what each field means."""

    name: str
    docs: str = ""
    images: Sequence[str] = ()
    image_pattern: str = ""
    programs: str = "(?!)"
    reader: str = ""
    sign: str = ""
    unless: str = "(?!)"
    needs: str = ""
    replicas: Sequence[str] = ()
    peers: Sequence[str] = ()
    cluster_name: Sequence[str] = ()
    zone: Sequence[str] = ()
    reads_zone: str = ""
    finds_zone: str = "(?!)"
    roles: Sequence[str] = ()
    arbiter: str = ""
    arbiter_sign: str = "(?!)"
    advice: str = ""
    more_copies: str = ""
    #: None where its members keep none.
    log: Sequence[str] | None = None
    write_ahead_log: Sequence[str] = ()
    defaults: Mapping[str, Mapping[str, str]] = {}
    in_memory: str = "(?!)"
    rejoins_empty: str = ""
    storage_in: Mapping[str, str] = {}
    node_id: Sequence[str] = ()
    founds: str = "(?!)"
    majority_probe: str = "(?!)"
    local_probe: str = ""
    starts_alone: str = "(?!)"
    replicates: str = ""
    alone: str = ""
    may_be_a_cache: bool = False

    @property
    def any_image(self) -> str:
        """A pattern for the last name of each image that may run it."""
        names = (rf"{re.escape(name)}(-\d.*)?" for name in self.images)
        return "|".join(filter(None, (*names, self.image_pattern))) or "(?!)"


@cache
def shipped_stores() -> tuple[Store, ...]:
    return tuple(Store(**entry) for entry in reslint_schemas.load("stores")["stores"])


def all_stores(own: OwnStores) -> list[Store]:
    """The user's come first. One that has the name of a shipped one changes just the keys given."""
    shipped = {store.name: store for store in shipped_stores()}
    first = [
        replace(shipped.pop(entry["name"], Store("", needs="majority")), **entry) for entry in own
    ]
    return [*first, *shipped.values()]


def store_named(name: str, own: OwnStores) -> Store:
    """A system without a description gets an empty one."""
    return next((store for store in all_stores(own) if store.name == name), Store(name))


def store_of_image(image_name: str) -> Store | None:
    """The store that is all that this image is made for."""
    return next((store for store in shipped_stores() if image_name in store.images), None)
