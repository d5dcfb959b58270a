"""IP addresses and their ranges, as Cilium, MetalLB and kube-vip write them."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import NamedTuple

Address = IPv4Address | IPv6Address


class AddressError(ValueError):
    """Says why, without quoting the text."""


class AddressRange(NamedTuple):
    """The addresses from the first to the last, both included."""

    first: Address
    last: Address

    def holds(self, address: Address) -> bool:
        same_family = address.version == self.first.version
        return same_family and int(self.first) <= int(address) <= int(self.last)


def parse_address(text: str) -> Address:
    try:
        address = ip_address(text.strip())
    except ValueError:
        raise AddressError("it is no IPv4 or IPv6 address") from None
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


def parse_cidr(text: str, *, with_ends: bool = True) -> AddressRange:
    """Without its ends, a block of one or two addresses is still whole."""
    if "/" not in text:
        raise AddressError("a CIDR needs a prefix length, such as /27")
    try:
        network = ip_network(text.strip(), strict=False)
    except ValueError:
        raise AddressError("it is no valid CIDR") from None
    inset = 0 if with_ends or network.num_addresses <= 2 else 1
    return AddressRange(network[inset], network[-1 - inset])


def parse_span(start: str, stop: str) -> AddressRange:
    first, last = parse_address(start), parse_address(stop)
    if first.version != last.version:
        raise AddressError("it mixes IPv4 and IPv6")
    if int(first) > int(last):
        raise AddressError("it ends before it starts")
    return AddressRange(first, last)


def parse_range(text: str) -> AddressRange:
    """A CIDR, or `first-last`."""
    start, dash, stop = text.partition("-")
    return parse_span(start, stop) if dash else parse_cidr(text)
