"""The addresses that load-balancer pools hand out, and those that kube-vip holds."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from reslint.model.release import Release
from reslint.model.workloads.workload import Unsupported, Workload
from reslint.read.document import Document, Field

if TYPE_CHECKING:
    from reslint.model.platform.ranges import Address, AddressRange

_HOST_NAME = r"(?i)([a-z0-9-]{1,63}\.)*[a-z][a-z0-9-]{0,62}\.?"
_ADDRESS = r"[0-9a-fA-F]{0,4}(?:[.:][0-9a-fA-F]{0,4}){2,8}"
_RANGE = rf"(?<![\w.:]){_ADDRESS}(?:/[0-9]+| ?- ?{_ADDRESS})"
_RANGE_HINT = "Write a CIDR such as 192.0.2.32/27, or a first and a last address."


class AddressBlock(NamedTuple):
    """One entry of an address pool."""

    at: Field
    written: str
    addresses: AddressRange


class VirtualAddress(NamedTuple):
    """An address that kube-vip holds."""

    at: Field
    address: Address
    holder: Workload


def read_blocks(release: Release) -> Iterator[AddressBlock | Unsupported]:
    for pool in release.inventory.of_kind("CiliumLoadBalancerIPPool", "cilium.io"):
        if pool["spec"]["disabled"].value is not True:
            yield from _entries(pool, pool["spec"]["blocks"] or pool["spec"]["cidrs"])
    for pool in release.inventory.of_kind("IPAddressPool", "metallb.io"):
        yield from _entries(pool, pool["spec"]["addresses"])
    for config in release.inventory.of_kind("ConfigMap", ""):
        if "address-pools:" in config["data"]["config"].text:
            yield from _legacy_blocks(config["data"]["config"])


def _legacy_blocks(at: Field) -> Iterator[AddressBlock | Unsupported]:
    """MetalLB's ConfigMap of old. Its only other addresses, the BGP peers', are no ranges."""
    from reslint.model.platform.ranges import AddressError, parse_range

    for written in re.findall(_RANGE, re.sub("#.*", "", at.text)):
        try:
            yield AddressBlock(at, written, parse_range(written))
        except AddressError as error:
            yield Unsupported(at, f"an address range at {at} cannot be read: {error}", _RANGE_HINT)


def _entries(pool: Document, entries: Field) -> Iterator[AddressBlock | Unsupported]:
    from reslint.model.platform.ranges import AddressError

    if entries and type(entries.value) is not list:
        yield Unsupported(
            entries, "the pool's addresses cannot be read: they are no list", _RANGE_HINT
        )
    for entry in entries:
        try:
            yield _block(pool, entry)
        except AddressError as error:
            yield Unsupported(
                entry, f"the address range at {entry} cannot be read: {error}", _RANGE_HINT
            )


def _block(pool: Document, entry: Field) -> AddressBlock:
    from reslint.model.platform.ranges import parse_cidr, parse_range, parse_span

    if pool.kind == "IPAddressPool":
        return AddressBlock(entry, entry.text, parse_range(entry.text))
    if cidr := entry["cidr"].as_written:
        with_ends = pool["spec"]["allowFirstLastIPs"].as_written not in ("No", "false")
        return AddressBlock(entry, cidr, parse_cidr(cidr, with_ends=with_ends))
    start = entry["start"].text
    stop = entry["stop"].as_written or start
    return AddressBlock(
        entry, start if start == stop else f"{start}-{stop}", parse_span(start, stop)
    )


def read_virtual_addresses(release: Release) -> Iterator[VirtualAddress | Unsupported]:
    for workload in release.all_workloads:
        for container in workload.pod.containers:
            if "kube-vip" in container.image or container.name == "kube-vip":
                from reslint.model.programs.process import Process

                process = Process(workload, container, release.inventory)
                text = process.setting("address", "--address", "vip_address", "--vip")
                if text is not None and not workload.is_switched_off:
                    yield from _held(text.value, text.at, workload, release)


def _held(
    written: str | None, at: Field, holder: Workload, release: Release
) -> Iterator[VirtualAddress | Unsupported]:
    from reslint.model.platform.ranges import AddressError, parse_address

    hint = "Give kube-vip an IP address, or check by hand that no pool holds it."
    for item in (written or "unseen").split(","):
        try:
            yield VirtualAddress(at, parse_address(item.partition("/")[0]), holder)
        except AddressError as error:
            if not re.fullmatch(_HOST_NAME, item.strip()):
                yield Unsupported(at, f"the kube-vip address cannot be read: {error}", hint)
            elif any(isinstance(block, AddressBlock) for block in read_blocks(release)):
                reason = "a host name" if written else "not in the release"
                yield Unsupported(at, f"a pool may hold the kube-vip address: it is {reason}", hint)
