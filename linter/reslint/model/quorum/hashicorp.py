"""Vault (and OpenBao) on Raft storage, and Consul servers."""

import re

from reslint.model.kube.inventory import Inventory
from reslint.model.programs.config import ConfigText
from reslint.model.programs.process import Process, is_true
from reslint.model.programs.stores import Store, store_named
from reslint.model.quorum import VAULT
from reslint.model.quorum.evidence import DECLARE, QuorumEvidence, undecided
from reslint.model.quorum.hcl import HclError, outline
from reslint.model.workloads.workload import Unsupported, Workload
from reslint.read.document import Field
from reslint.record import Record

_STORAGE = ("storage", "ha_storage", "backend", "ha_backend")
_EXPECT = ("-bootstrap-expect", "CONSUL_BOOTSTRAP_EXPECT")
_UNSEALER = re.compile(r"unseal(?!ed)|bank-vaults")
_JOINER = re.compile(r"raft[ /]join|--raft-leader-address")
_CONSUL_ROLE = re.compile(
    r"(?<![\w.-])(server(?=\s*=\s*(?:true|false))|bootstrap_expect|read_replica|non_voting_server)"
    r"\s*=\s*(\w+)"
)


class MissingSetting(Record):
    """A setting that Vault lacks, and the configuration where it belongs."""

    file: str
    at: Field
    #: A seal stanza is there, and does not help: `disabled` or `shamir`.
    flaw: str = ""


class MissingVaultSettings(Record):
    """What Vault lacks to join its cluster, and to unseal, by itself."""

    join: MissingSetting | None = None
    unseal: MissingSetting | None = None


class _Config:
    """All of a server's configuration files, merged."""

    def __init__(self, process: Process, *variables: str) -> None:
        self.values: dict[tuple[str, ...], ConfigText] = {}
        self.unsupported: tuple[Unsupported, ...] = ()
        inline = process.setting(*variables)
        files = process.configs(".hcl", ".json")
        for text in (*files, *([inline] if inline else ())):
            self._read(text)
        for file in process.files:
            named = rf"""-config(-file|-dir)?[= ]["']?{re.escape(file.name)}(?![\w.-])"""
            if file not in files and process.says(named):
                self._read(file)

    def _read(self, text: ConfigText) -> None:
        if text.value is None:
            message = f"the configuration in {text.name} is not in the release, and was not read"
            hint = f"List its ConfigMap under cluster.objects. {DECLARE}"
            self.unsupported += (Unsupported(text.at, message, hint),)
            return
        try:
            found = outline(text.value)
        except HclError as error:
            message = f"{text.label} cannot be read: {error}"
            self.unsupported += (Unsupported(text.at, message, "Correct the HCL or JSON."),)
            return
        for path, value in found.items():
            self.values[path] = ConfigText(text.label, value, text.at)

    def get(self, *path: str) -> ConfigText | None:
        return self.values.get(path)

    def is_on(self, *path: str) -> bool:
        return path in self.values and is_true(self.values[path].value)

    def of_raft(self, *path: str) -> ConfigText | None:
        return next(filter(None, (self.get(key, "raft", *path) for key in _STORAGE)), None)


def vault(process: Process, store: Store) -> QuorumEvidence | None:
    config = _vault_config(process, store)
    if config is None:
        return None
    raft = config.of_raft()
    if raft is None:
        if config.unsupported:
            stanzas = process.search(r'^[ \t]*storage[ \t]+"?raft\b', process.configs(".hcl"))
            evidence = next((f'storage "raft" in {text.label}' for _, text in stanzas), "")
            return QuorumEvidence(evidence, config.unsupported)
        if any(path[0] in _STORAGE for path in config.values if path):
            return None
        for _, text in process.search(r"""storage\s+\\?["']?raft\b""", process.files):
            found = QuorumEvidence(f'storage "raft" in {text.label}')
            message = "retry_join and seal were not checked: a script makes Vault's configuration"
            hint = "Mount the configuration from a ConfigMap, as a .hcl file."
            return found.with_unsupported(text.at, message, hint)
        return undecided(process, "no storage stanza of Vault is in the release")
    abstains = config.of_raft("retry_join_as_non_voter")
    if process.setting("VAULT_RAFT_RETRY_JOIN_AS_NON_VOTER") or (
        abstains and is_true(abstains.value)
    ):
        return None
    return QuorumEvidence(f'storage "raft" in {raft.name}', config.unsupported)


def _vault_config(process: Process, store: Store) -> _Config | None:
    """None unless it is a server that keeps its data."""
    is_other = process.runs(r"(vault|bao)\s+(agent|proxy)") or process.says(r"^(agent|proxy)\b")
    is_server = process.is_server(store.any_image, store.programs) or (
        process.says(r"(^|\b(vault|bao)\s+)server\s+-config") and not process.is_companion
    )
    if is_other or not is_server or process.setting("-dev"):
        return None
    config = _Config(process, "VAULT_LOCAL_CONFIG", "BAO_LOCAL_CONFIG")
    # Left to itself, the official image starts a development server.
    return config if process.words or config.values or config.unsupported else None


def missing_vault_settings(workload: Workload, inventory: Inventory) -> MissingVaultSettings:
    """What is surely missing: nothing, where part of the configuration could not be read."""
    processes = [Process(workload, container, inventory) for container in workload.pod.containers]
    helpers = "\n".join(f"{process.image} {process.actions}" for process in processes)
    for process in processes:
        config = _vault_config(process, store_named(VAULT, ()))
        raft = config.of_raft() if config else None
        if config and raft and not config.unsupported:
            joins = config.of_raft("retry_join") or _JOINER.search(helpers)
            unseal = None if _UNSEALER.search(helpers) else _missing_seal(config, process, raft)
            join = None if joins else MissingSetting(raft.name, raft.at)
            return MissingVaultSettings(join, unseal)
    return MissingVaultSettings()


def _missing_seal(config: _Config, process: Process, raft: ConfigText) -> MissingSetting | None:
    """None where a seal stanza, or the variable that stands for one, unseals it."""
    chosen = process.setting("VAULT_SEAL_TYPE", "BAO_SEAL_TYPE")
    seals = [path[1] for path in config.values if len(path) == 2 and path[0] == "seal"]
    working = [seal for seal in seals if not config.is_on("seal", seal, "disabled")]
    if any(seal != "shamir" for seal in working) or (chosen and chosen.value != "shamir"):
        return None
    if not seals:
        return MissingSetting(raft.name, raft.at)
    stanza = config.values["seal", seals[0]]
    return MissingSetting(stanza.name, stanza.at, "shamir" if seals[0] == "shamir" else "disabled")


def consul(process: Process, store: Store) -> QuorumEvidence | None:
    if not process.is_server(store.any_image, store.programs):
        return None
    if process.setting("-dev") or process.value("CONSUL_AGENT_MODE") == "client":
        return None
    config = _Config(process, "CONSUL_LOCAL_CONFIG")
    # The shell's quoting hides where a fragment ends, so only these keys are picked out.
    for key, value in _CONSUL_ROLE.findall(process.command.partition("-hcl")[2]):
        config.values[key,] = ConfigText("-hcl", value, process.at)
    if config.is_on("read_replica") or config.is_on("non_voting_server"):
        return None
    if process.value("-read-replica", "-non-voting-server") not in ("", "false"):
        return None
    if flag := process.setting(*_EXPECT, "-server"):
        return None if flag.value == "false" else _servers(f"{flag.name} is set", process, config)
    for key in ("bootstrap_expect", "server"):
        if (text := config.get(key)) and text.value not in ("0", "false"):
            return _servers(f"{key} in {text.name}", process, config)
    if 8300 in process.ports and not config.get("server"):
        return QuorumEvidence("Consul's server port 8300", config.unsupported)
    is_unread = process.says("-config-(dir|file)") or process.is_partly_unseen
    # An agent beside an application is a client.
    running = [c for c in process.workload.pod.containers if c.keeps_running]
    is_main = process.workload.controller == "StatefulSet" or len(running) == 1
    if is_unread and is_main and not (config.values or config.unsupported):
        return undecided(process, "Consul's configuration is not in the release")
    return QuorumEvidence(unsupported=config.unsupported)


def _servers(evidence: str, process: Process, config: _Config) -> QuorumEvidence:
    """Consul elects no leader before it has the servers that it expects; more may join later."""
    text = process.setting(*_EXPECT) or config.get("bootstrap_expect")
    written = (text.value if text else None) or ""
    expected = int(written) if re.fullmatch("[0-9]{1,3}", written) else 0
    if expected <= process.workload.floor:
        return QuorumEvidence(evidence, config.unsupported)
    # They have no names, so workloads that expect as many are taken for parts of one quorum.
    members = tuple(f"server {number}" for number in range(expected))
    return QuorumEvidence(
        f"bootstrap_expect is {expected}", config.unsupported, members, can_grow=True
    )
