"""Reads what kubectl and Vault printed."""

import sys
from collections.abc import Sequence

from msgspec import Struct, field

from reslint.errors import InputError, Location
from reslint.live import KUBECTL
from reslint.live.vault import COMMANDS, VaultOutput, read_output
from reslint.model.kube.limits import require_few_nodes_in
from reslint.read.document import Document, Reading
from reslint.read.files import read_input
from reslint.read.root import RootFolder
from reslint.read.stream import read_bytes
from reslint.sources.config import Config
from reslint.sources.registry import search


class VerifyInputs(Struct):
    """The Kubernetes objects and the outputs of Vault that `verify` was given."""

    root: RootFolder
    reading: Reading = field(default_factory=Reading)
    vault: dict[VaultOutput, Document] = field(default_factory=dict)

    def add_path(self, path: str) -> None:
        if not self.root.isdir(path):
            self._add_file(path, lenient=False)
            return
        contents = search(self.root, path)
        self.reading.errors += contents.errors
        for file in contents.files:
            self._add_file(file, lenient=True)

    def add_vault(self, path: str, *expected: VaultOutput) -> None:
        found = read_output(read_input(self.root, path), path)
        if found is None or found[0] not in expected:
            raise InputError(f"not the output of: {COMMANDS[expected[0]]}", Location(path))
        self._keep(*found)

    def _add_file(self, path: str, *, lenient: bool) -> None:
        try:
            content = read_input(self.root, path)
        except InputError as error:
            self.reading.errors.append(error)
            return
        require_few_nodes_in(content, path)
        reading = read_bytes(content, path, lenient=lenient)
        if not reading.documents and (found := read_output(content, path)):
            self._keep(*found)
        else:
            self.reading.add(reading)

    def _keep(self, output: VaultOutput, document: Document) -> None:
        first = self.vault.setdefault(output, document)
        if first.data != document.data:
            message = f"{first.path} is Vault's {output} too; verify one Vault at a time"
            raise InputError(message, Location(document.path))


def read_inputs(
    config: Config, paths: Sequence[str], vault_state: str | None, vault_config: str | None
) -> VerifyInputs:
    """Standard input is read too, unless a path holds Kubernetes objects."""
    inputs = VerifyInputs(config.root)
    if vault_state:
        inputs.add_vault(vault_state, "state", "peers")
    if vault_config:
        inputs.add_vault(vault_config, "config")
    for path in dict.fromkeys(paths):
        inputs.add_path(path)
    reading = inputs.reading
    is_unread = sys.stdin is not None and "-" not in (*paths, vault_state, vault_config)
    if is_unread and not (reading.documents or reading.errors or sys.stdin.isatty()):
        inputs.add_path("-")
    if config.flags.nodes:
        inputs.add_path(config.flags.nodes)
    # Files that overlap must not count a pod twice.
    latest = {(d.group, d.kind, d.namespace, d.name): d for d in reading.documents}
    reading.documents = list(latest.values())
    return inputs


def require_nodes_and_pods(reading: Reading) -> None:
    kinds = {document.kind for document in reading.documents if not document.group}
    if lacking := [f"no {kind}s" for kind in ("Node", "Pod") if kind not in kinds]:
        message = f"the input holds {' and '.join(lacking)}; run: {KUBECTL} | reslint verify"
        raise InputError("\n".join([message, *map(str, reading.errors[:3])]))
