"""A command as a kind of source. What runs it is imported on demand."""

import os
from collections.abc import Callable
from typing import Any

from reslint.config.entries import one_or_more, path_in_config
from reslint.config.settings import Flags, Settings
from reslint.errors import InputError
from reslint.read.document import Field
from reslint.read.folders import with_link_targets
from reslint.record import replace
from reslint.sources.source import LoadedTarget, SourceKind, Target, read_rendered


class CommandTarget(Target, frozen=True, kw_only=True):
    """What a program prints. No line of that can be traced, so findings point at the config."""

    kind = "command"
    noun = "command"
    runs_commands = True
    is_editable = False

    #: The program and its arguments. No shell reads them.
    arguments: tuple[str, ...]
    #: The config's folder, in which it runs.
    working_folder: str
    #: The files and folders that it is said to read.
    extra_inputs: tuple[str, ...] = ()

    def inputs(self) -> list[str]:
        return with_link_targets(self.root, self.extra_inputs)

    def without_missing_inputs(self) -> Target:
        return replace(self, extra_inputs=tuple(filter(self.root.exists, self.extra_inputs)))

    def recipe(self, portable: Callable[[str], str]) -> list[Any]:
        return [portable(self.working_folder), self.arguments]

    def load(self) -> LoadedTarget:
        from reslint.sources.command.run import output_of

        inputs = [self.root.join(path) for path in self.extra_inputs]
        output = output_of(self.arguments, self.root.abspath(self.working_folder), inputs)
        for path in self.extra_inputs:
            if not self.root.exists(path):
                # A misspelt input would keep the hook from ever checking the target.
                raise InputError(f"the input {path} does not exist; name a file or a folder")
        home = self.home
        loaded = read_rendered(self, output, lambda documents: lambda found: home)
        if not (loaded.reading.documents or loaded.reading.errors):
            raise InputError(f"nothing was judged, as {self.arguments[0]} printed no object")
        return loaded


class CommandSource(SourceKind):
    def default_name(self, entry: Field, key: str) -> str:
        """Never an argument, which may be secret."""
        inputs = one_or_more(entry["inputs"])
        return inputs[0].text if inputs else entry[key].texts[0].partition(" ")[0]

    def target(self, entry: Field, name: str, settings: Settings, flags: Flags) -> Target:
        arguments = entry["command"].texts
        if not arguments[0].strip():
            raise InputError(f"{entry['command']} must start with a program", entry.location)
        return CommandTarget(
            settings,
            name,
            entry,
            arguments=arguments,
            working_folder=os.path.dirname(entry.document.path) or ".",
            extra_inputs=tuple(map(path_in_config, one_or_more(entry["inputs"]))),
        )


SOURCE = CommandSource()
