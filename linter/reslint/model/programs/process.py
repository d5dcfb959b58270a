"""What one container runs, as far as its manifest tells."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from reslint.model.kube.inventory import Inventory
from reslint.model.kube.resources import Container
from reslint.model.programs.config import ConfigSources, ConfigText, fill_variables
from reslint.model.workloads.workload import Workload
from reslint.read.document import Document, Field
from reslint.record import replace

# Nearly every run reads this file, so a pattern is compiled only when there is text to search.
_COMMENT = r"(?m)^[ \t]*#.*"
_VALUE = r"""("[^"\n]*"|'[^'\n]*'|[^\s;"']*)"""
_KEY_VALUE = r"""\[?["']?([^\s;"'\]]*)"""
_CREDENTIALS = r"(?i)secret|password|credential|cert|tls|ssl|keystore|token"
_STOCK_SCRIPT = r"((docker-)?entrypoint|kafka-(server-start|storage)|zkServer|lib(log|fs|os))\.sh"
_ASSIGNMENT = rf"(?<![^\s;])(\w+)={_VALUE}"
#: Images that carry a system's name, and often its settings, without being a member.
_COMPANION = (
    r"(^|[-_])(exporter|operator|injector|proxy|haproxy|ui|console|backup|client|cli|connect"
    r"|dataplane|template|k8s|csi|rest|registry|perf)($|[-_])"
)
_CLIENT = (
    r"(?<![\w-])(etcdctl|zkCli\.sh|rabbitmq(ctl|admin)|(redis|valkey)-cli"
    r"|kafka-(topics|console-\w+)(\.sh)?|connect-distributed(\.sh)?)(?![\w-])"
)
_ENDS_IDLE = r"(?<![\w-])(sleep|tail) [^;&\n]{1,80}([;&\s]{1,20}(done|wait))?[;\s]*\Z"
#: What stands before a program's name, as against an argument's.
_BEFORE_A_COMMAND = (
    r"(?:^|[;&|]|(?<!\S)(?:exec|then|else|do|env|eval|--|-[a-z]{0,4}c[a-z]{0,4}|\w+=\S{0,200}"
    r"|(?:gosu|su-exec) \S+|(?!\S{0,80}wait)\S{0,80}(?:sh|tini|dumb-init|entrypoint))(?=\s))"
)
_STARTS_SERVER = r"(?<![\w-])exec\s|entrypoint|/run(\.sh)?(?![\w/-])"
_PRINTED_TEXT = (
    r"""(?<![\w/-])(?:echo|printf|logger)[ \t](?:"[^"]*"|'[^']*'|[^\n;&|>"'])*(\|(?!\|)|>(?!&))?"""
    r"|[ \t]#[ \t].*"
)


def is_true(value: str | None) -> bool:
    return (value or "").lower() in ("true", "yes", "on", "1", "t")


def _without_comments(text: str | None) -> str:
    return re.sub(_COMMENT, "", text) if text and "#" in text else text or ""


class Process:
    """The command, the variables and the mounted files of one container."""

    def __init__(
        self,
        workload: Workload,
        container: Container,
        inventory: Inventory,
        spec: Field | None = None,
    ) -> None:
        """`spec` is that of the container's pod, where it is not the workload's."""
        self.workload = workload
        self.inventory = inventory
        self.container = container
        self.at = container.at
        self.image = container.image_name
        self.ports = {port["containerPort"].integer for port in self.at["ports"]}
        self.words = (*self.at["command"].texts, *self.at["args"].texts)
        self._pod_spec = spec or workload.pod.fields.spec
        self._sources = ConfigSources(inventory)

    @cached_property
    def environment(self) -> dict[str, ConfigText]:
        return self._sources.environment(self.at)

    @cached_property
    def files(self) -> list[ConfigText]:
        """Its own and the init containers', which often copy a configuration into place."""
        preparing = [c.at for c in self.workload.pod.containers if not c.keeps_running]
        mounted = (
            f for at in (self.at, *preparing) for f in self._sources.files(self._pod_spec, at)
        )
        return list({(file.at.document, file.at.path): file for file in mounted}.values())

    @cached_property
    def command(self) -> str:
        return self._with_scripts(self.words)

    def _with_scripts(self, words: tuple[str, ...]) -> str:
        """A command line, and after it the mounted scripts that it names."""
        line = _without_comments(" ".join(words))
        scripts = (
            _without_comments(f.value) for f in self.files if _is_script(f) and f.label in line
        )
        return "\n".join((line, *scripts)).replace("\\\n", " ")

    @property
    def scripts(self) -> list[tuple[Field, str]]:
        """Its command and its postStart hook, without remarks and what they only print."""
        hook = self.at["lifecycle"]["postStart"]["exec"]["command"]
        both = (self.at, self.command), (hook, self._with_scripts(hook.texts))
        return [(at, re.sub(_PRINTED_TEXT, _unless_used, text)) for at, text in both if text]

    @property
    def actions(self) -> str:
        return "\n".join(text for _, text in self.scripts)

    def probed(self, probe: Field) -> str:
        """The path that a probe asks for, or what it runs."""
        return probe["httpGet"]["path"].text or self._with_scripts(probe["exec"]["command"].texts)

    @property
    def others(self) -> list["Process"]:
        """The pod's other containers, init containers included."""
        others = (other for other in self.workload.pod.containers if other is not self.container)
        return [Process(self.workload, other, self.inventory) for other in others]

    @property
    def jobs(self) -> Iterator["Process"]:
        """The containers of the Jobs in its namespace, which may be what sets it up."""
        for job in self.inventory.in_namespace("Job", self.workload.namespace):
            spec = job["spec"]["template"]["spec"]
            for at in spec["containers"]:
                container = Container(at["name"].text, at["image"].text, at, at, {}, {})
                yield Process(self.workload, container, self.inventory, spec)

    @property
    def services(self) -> list[Document]:
        """The Services that select its pod."""
        return self.inventory.services_selecting(self.workload.namespace, self.workload.pod.labels)

    @property
    def claim_templates(self) -> Field:
        return self.workload.document["spec"]["volumeClaimTemplates"]

    @property
    def lacks_variables(self) -> bool:
        return self._sources.lacks_variables(self.at)

    @property
    def lacks_config(self) -> bool:
        """Whether it mounts files that are not in the release, other than keys and passwords."""
        return any(f.value is None and not re.search(_CREDENTIALS, f.name) for f in self.files)

    @property
    def is_partly_unseen(self) -> bool:
        """Whether it takes files or variables from an object that is not in the release."""
        return any(file.value is None for file in self.files) or self.lacks_variables

    @property
    def may_be_set_unseen(self) -> bool:
        """Whether a file, a variable or a script that is not in the release may set anything."""
        return self.lacks_config or self.lacks_variables or self.runs_unseen_script

    @property
    def runs_unseen_script(self) -> bool:
        """Whether its command names a script of the image, other than a stock one."""
        seen = {file.label for file in self.files if file.value is not None}
        named = re.findall(r"[\w.-]{1,80}\.(?:sh|bash|py)\b", self.command)
        return any(name not in seen and not re.fullmatch(_STOCK_SCRIPT, name) for name in named)

    def shows(self, pattern: str) -> ConfigText | None:
        """The first that has this pattern, of its settings and of `key=value` for what it is."""
        claims = (
            f"volumeClaimTemplate={at['metadata']['name'].text}" for at in self.claim_templates
        )
        texts = (
            *self._settings,
            ConfigText("its image", f"image={self.image}", self.at["image"]),
            ConfigText("its name", f"workload={self.workload.name}", self.at),
            *(ConfigText("its claim template", claim, self.at) for claim in claims),
        )
        return next((t for t in texts if t.value and re.search(pattern, t.value, re.M)), None)

    def names_host(self, name: str) -> bool:
        """Whether its settings have this as a host or a part of one, not as a program or folder."""
        pattern = rf"""(?:[.=,@]|//|: |- |-h )["']?{re.escape(name)}(?![\w-])"""
        return any(re.search(pattern, text.value or "") for text in self._settings)

    @cached_property
    def _settings(self) -> list[ConfigText]:
        """Its command, each variable as NAME=value, and the files that are no scripts."""
        variables = (
            replace(text, value=f"{name}={'$' if text.value is None else text.value}")
            for name, text in self.environment.items()
        )
        files = (file for file in self.files if file.value and not _is_script(file))
        return [
            ConfigText("its command", self.command, self.at),
            *variables,
            *(replace(file, value=_without_comments(file.value)) for file in files),
        ]

    def says(self, pattern: str) -> bool:
        return bool(self.command and re.search(pattern, self.command))

    def runs(self, programs: str) -> bool:
        """Whether the command starts one of these, with or without its folder."""
        name = rf"""(?:{programs})(?=$|[\s;"'])"""
        start = rf"""(?m){_BEFORE_A_COMMAND}[ \t]{{0,80}}["']?(?:[\w./${{}}-]{{0,200}}/)?{name}"""
        return self.says(name) and self.says(start)

    def is_server(self, images: str, programs: str) -> bool:
        """Whether it runs one of these programs, by name or as its image's entry point."""
        if self.runs(programs):
            return not re.search(_COMPANION, self.image)
        return re.fullmatch(images, self.image) is not None and not self.is_companion

    @cached_property
    def is_companion(self) -> bool:
        """An exporter, a client or a toolbox, whatever settings it shares with the servers."""
        is_tool = re.search(_CLIENT, self.command) or re.search(_ENDS_IDLE, self.command[-200:])
        return bool(
            re.search(_COMPANION, self.image)
            or (is_tool and not re.search(_STARTS_SERVER, self.command))
        )

    def setting(self, *names: str) -> ConfigText | None:
        """The first that is set of these `--flags`, VARIABLES, keys of files and (patterns)."""
        for name in names:
            if "(" in name:
                text = self._matched(name)
            elif name.startswith("-"):
                text = self._flag(name)
            else:
                text = self._variable(name) or (None if name.isupper() else self._key(name))
            if text is not None and text.value != "":
                return replace(text, value=text.value and self.expanded(text.value))
        return None

    def value(self, *names: str) -> str:
        text = self.setting(*names)
        return (text.value if text else None) or ""

    def number(self, *names: str) -> int | None:
        value = self.value(*names)
        return int(value) if value.isdecimal() and len(value) < 10 else None

    def writes(self, text: ConfigText | None) -> bool:
        """Whether the setting is the workload's own, not one of a ConfigMap that others share."""
        return text is not None and text.at.document is self.at.document

    def expanded(self, text: str, script: str = "") -> str:
        """With the variables filled in that have one known value."""
        if "$" not in text:
            return text
        assigned = _assignments(script) if script else self._assigned
        return fill_variables(
            text, lambda name: assigned[name] if name in assigned else self.environment[name].value
        )

    def configs(self, *suffixes: str) -> list[ConfigText]:
        """The files with these endings; where the command names some, only those it names."""
        files = [file for file in self.files if file.value is not None]
        fitting = [file for file in files if file.name.endswith(suffixes)]
        if not any(file.label in self.command for file in fitting):
            return fitting
        return [f for f in fitting if f.label in self.command or self._names_folder_of(f)]

    def _names_folder_of(self, file: ConfigText) -> bool:
        return self.says(rf"""{re.escape(posixpath.dirname(file.name))}/?($|[\s;"'])""")

    def search(
        self, pattern: str, files: list[ConfigText]
    ) -> Iterator[tuple[re.Match[str], ConfigText]]:
        """The matches in the command and in these files, comments left out."""
        for text in (ConfigText("its command", self.command, self.at), *files):
            for match in re.finditer(pattern, _without_comments(text.value), re.MULTILINE):
                yield match, text

    @cached_property
    def _assigned(self) -> dict[str, str | None]:
        return _assignments(self.command)

    def _variable(self, name: str) -> ConfigText | None:
        known, assigned = self.environment.get(name), self._assigned.get(name)
        if name not in self._assigned or (known and "$" in (assigned or "$")):
            return known
        return ConfigText(name, assigned, self.at)

    def _key(self, key: str) -> ConfigText | None:
        text = self._matched(rf"""(?<![\w.-]){re.escape(key)}["']?[ \t]*[=:][ \t]*{_KEY_VALUE}""")
        return text and replace(text, name=f"{key} in {text.label}")

    def _matched(self, pattern: str) -> ConfigText | None:
        """The pattern's first group. Of several matches in one text, the last counts."""
        for text in self._settings:
            if matches := list(re.finditer(pattern, text.value or "", re.MULTILINE)):
                return replace(text, value=matches[-1][1])
        return None

    def _flag(self, name: str) -> ConfigText | None:
        """Go programs take one dash or two. A flag without a value reads as `true`."""
        pattern = (
            rf"(?<![\w-])--?{re.escape(name.lstrip('-'))}(?![\w-])(?:(?:=|[ \t]+(?!-)){_VALUE})?"
        )
        match = re.search(pattern, self.command)
        return match and ConfigText(name, (match[1] or "true").strip("\"'"), self.at)


def _unless_used(words: re.Match[str]) -> str:
    """What is piped or written to a file may be run later, and a substitution is run at once."""
    return words[0] if words[1] or re.search(r"\$\(\w+\s|`", words[0]) else ""


def _is_script(file: ConfigText) -> bool:
    return file.name.endswith(".sh") or (file.value or "").startswith("#!")


def _assignments(script: str) -> dict[str, str | None]:
    """A variable that is given several values has none that we can rely on."""
    found: dict[str, str | None] = {}
    for name, written in re.findall(_ASSIGNMENT, script):
        value = written.strip("\"'")
        found[name] = value if found.get(name, value) == value else None
    return found
