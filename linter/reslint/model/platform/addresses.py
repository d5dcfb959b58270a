"""The addresses that load-balancer pools hand out, and those that kube-vip holds."""

import re
from typing import TYPE_CHECKING

from reslint.model.kube.inventory import Inventory
from reslint.model.kube.resources import Container
from reslint.model.release import Release
from reslint.model.workloads.workload import Unsupported, Workload
from reslint.read.document import Field
from reslint.record import Record

if TYPE_CHECKING:
    from ipaddress import IPv4Address, IPv6Address

    Address = IPv4Address | IPv6Address

_HOST_NAME = r"(?i)([a-z0-9-]{1,63}\.)*[a-z][a-z0-9-]{0,62}\.?"
_ADDRESS = r"[0-9a-fA-F]{0,4}(?:[.:][0-9a-fA-F]{0,4}){2,8}"
_RANGE = rf"(?<![\w.:]){_ADDRESS}(?:/[0-9]+| ?- ?{_ADDRESS})"
_RANGE_HINT = "Write a CIDR such as 192.0.2.32/27, or a first and a last address."


class _AddressError(ValueError):
    """Says why, without quoting the text."""


class AddressBlock(Record):
    """One entry of an address pool: from its first address to its last, both included."""

    at: Field
    written: str
    first: "Address"
    last: "Address"

    def holds(self, address: "Address") -> bool:
        same_family = address.version == self.first.version
        return same_family and int(self.first) <= int(address) <= int(self.last)


class VirtualAddress(Record):
    """An address that kube-vip holds."""

    at: Field
    address: "Address"
    holder: Workload


class Addresses:
    """The address pools and the kube-vip addresses that a release declares or is given."""

    def __init__(self, release: Release) -> None:
        self.blocks: list[AddressBlock] = []
        self.virtual: list[VirtualAddress] = []
        #: What could not be read.
        self.unsupported: list[Unsupported] = []
        inventory = release.inventory
        for pool in inventory.of_kind("CiliumLoadBalancerIPPool", "cilium.io"):
            if pool["spec"]["disabled"].value is not True:
                self._read_pool(pool["spec"]["blocks"] or pool["spec"]["cidrs"])
        for pool in inventory.of_kind("IPAddressPool", "metallb.io"):
            self._read_pool(pool["spec"]["addresses"])
        for config in inventory.of_kind("ConfigMap", ""):
            if "address-pools:" in config["data"]["config"].text:
                self._read_legacy_pools(config["data"]["config"])
        for workload in release.all_workloads:
            for container in workload.pod.containers:
                if "kube-vip" in container.image or container.name == "kube-vip":
                    self._read_kube_vip(workload, container, inventory)

    def _read_pool(self, entries: Field) -> None:
        if entries and type(entries.value) is not list:
            message = "the pool's addresses cannot be read: they are no list"
            self.unsupported.append(Unsupported(entries, message, _RANGE_HINT))
        for entry in entries:
            try:
                self.blocks.append(_block(entry))
            except _AddressError as error:
                message = f"the address range at {entry} cannot be read: {error}"
                self.unsupported.append(Unsupported(entry, message, _RANGE_HINT))

    def _read_legacy_pools(self, at: Field) -> None:
        """MetalLB's ConfigMap of old. Its only other addresses, the BGP peers', are no ranges."""
        for written in re.findall(_RANGE, re.sub("#.*", "", at.text)):
            try:
                self.blocks.append(AddressBlock(at, written, *_parse_range(written)))
            except _AddressError as error:
                message = f"an address range at {at} cannot be read: {error}"
                self.unsupported.append(Unsupported(at, message, _RANGE_HINT))

    def _read_kube_vip(
        self, workload: Workload, container: Container, inventory: Inventory
    ) -> None:
        from reslint.model.programs.process import Process

        process = Process(workload, container, inventory)
        text = process.setting("address", "--address", "vip_address", "--vip")
        if text is None or workload.is_switched_off:
            return
        hint = "Give kube-vip an IP address, or check by hand that no pool holds it."
        for item in (text.value or "unseen").split(","):
            try:
                address = _parse_address(item.partition("/")[0])
                self.virtual.append(VirtualAddress(text.at, address, workload))
            except _AddressError as error:
                if not re.fullmatch(_HOST_NAME, item.strip()):
                    message = f"the kube-vip address cannot be read: {error}"
                    self.unsupported.append(Unsupported(text.at, message, hint))
                elif self.blocks:
                    reason = "a host name" if text.value else "not in the release"
                    message = f"a pool may hold the kube-vip address: it is {reason}"
                    self.unsupported.append(Unsupported(text.at, message, hint))


def _block(entry: Field) -> AddressBlock:
    pool = entry.document
    if pool.kind == "IPAddressPool":
        return AddressBlock(entry, entry.text, *_parse_range(entry.text))
    if cidr := entry["cidr"].as_written:
        with_ends = pool["spec"]["allowFirstLastIPs"].as_written not in ("No", "false")
        return AddressBlock(entry, cidr, *_parse_cidr(cidr, with_ends=with_ends))
    start = entry["start"].text
    stop = entry["stop"].as_written or start
    written = start if start == stop else f"{start}-{stop}"
    return AddressBlock(entry, written, *_parse_span(start, stop))


def _parse_range(text: str) -> "tuple[Address, Address]":
    """A CIDR, or `first-last`."""
    start, dash, stop = text.partition("-")
    return _parse_span(start, stop) if dash else _parse_cidr(text)


def _parse_span(start: str, stop: str) -> "tuple[Address, Address]":
    first, last = _parse_address(start), _parse_address(stop)
    if first.version != last.version:
        raise _AddressError("it mixes IPv4 and IPv6")
    if int(first) > int(last):
        raise _AddressError("it ends before it starts")
    return first, last


def _parse_cidr(text: str, *, with_ends: bool = True) -> "tuple[Address, Address]":
    """Without its ends, a block of one or two addresses is still whole."""
    from ipaddress import ip_network

    if "/" not in text:
        raise _AddressError("a CIDR needs a prefix length, such as /27")
    try:
        network = ip_network(text.strip(), strict=False)
    except ValueError:
        raise _AddressError("it is no valid CIDR") from None
    inset = 0 if with_ends or network.num_addresses <= 2 else 1
    return network[inset], network[-1 - inset]


def _parse_address(text: str) -> "Address":
    from ipaddress import IPv6Address, ip_address

    try:
        address = ip_address(text.strip())
    except ValueError:
        raise _AddressError("it is no IPv4 or IPv6 address") from None
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address
