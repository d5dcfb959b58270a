"""What Vault says of its Raft cluster, as its command line or its HTTP API spells it."""

from typing import Literal, NamedTuple

from reslint.errors import InputError
from reslint.read.document import Document, Field
from reslint.read.encoding import to_utf8
from reslint.read.parse.json_stream import parse_json
from reslint.read.parse.span import DocumentSpan

VaultOutput = Literal["state", "peers", "config"]

COMMANDS: dict[VaultOutput, str] = {
    "state": "vault operator raft autopilot state -format=json",
    "peers": "vault operator raft list-peers -format=json",
    "config": "vault operator raft autopilot get-config -format=json",
}


class RaftPeer(NamedTuple):
    """A server of Vault's Raft cluster."""

    name: str
    #: Of its cluster address, without the port.
    host: str
    is_voter: bool
    #: None in a list of peers, which does not say.
    is_healthy: bool | None
    at: Field


class DeadServerCleanup(NamedTuple):
    """Autopilot removes dead servers for as long as `min_quorum` voters remain."""

    min_quorum: int
    at: Field


def read_output(content: bytes, path: str) -> tuple[VaultOutput, Document] | None:
    """None unless it is one JSON value, of a shape that Vault prints."""
    try:
        values = list(parse_json(DocumentSpan(to_utf8(content, path), path)))
    except InputError:
        return None
    parsed = values[0] if len(values) == 1 else None
    if parsed is None or isinstance(parsed, InputError) or type(parsed.value) is not dict:
        return None
    identity = {"kind": "Vault", "metadata": {"name": "raft"}}
    document = Document(parsed.value | identity, path, parsed.locate)
    body = _body(document)
    if _get(body, "servers") and (_get(body, "healthy") or _get(body, "voters")):
        return "state", document
    if body["config"]["servers"]:
        return "peers", document
    return ("config", document) if _get(body, "cleanup_dead_servers") else None


def read_peers(document: Document) -> list[RaftPeer]:
    body = _body(document)
    if listed := body["config"]["servers"]:
        peers = [
            RaftPeer(at["node_id"].as_written, _host(at), at["voter"].value is True, None, at)
            for at in listed
        ]
    else:
        peers = _peers_of_state(body)
    if not any(peer.is_voter for peer in peers):
        raise InputError("Vault's output names no voter", body.location)
    return peers


def read_cleanup(document: Document) -> DeadServerCleanup | None:
    body = _body(document)
    if _get(body, "cleanup_dead_servers").as_written.lower() == "false":
        return None
    minimum = _get(body, "min_quorum")
    return DeadServerCleanup(minimum.integer or 0, minimum)


def _peers_of_state(body: Field) -> list[RaftPeer]:
    voters = {at.as_written: at for at in _get(body, "voters")}
    peers = {
        name: RaftPeer(
            name,
            _host(at),
            name in voters or _get(at, "status").text in ("leader", "voter"),
            _get(at, "healthy").value is True and _get(at, "node_status").text in ("", "alive"),
            at,
        )
        for name, at in _get(body, "servers").entries()
    }
    undescribed = (RaftPeer(name, "", True, False, at) for name, at in voters.items())
    return [*peers.values(), *(peer for peer in undescribed if peer.name not in peers)]


def _host(server: Field) -> str:
    address = _get(server, "address").text.rpartition("//")[2]
    return (address.rpartition(":")[0] or address).strip("[]")


def _body(document: Document) -> Field:
    return document["data"] or document.root


def _get(mapping: Field, key: str) -> Field:
    """The API writes `node_status` where the command line writes `NodeStatus`."""
    plain = key.replace("_", "")
    return next((at for name, at in mapping.entries() if name.lower() == plain), mapping[key])
