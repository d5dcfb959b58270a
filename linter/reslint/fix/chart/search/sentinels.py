"""Gives many keys a unique value each, renders once, and sees in which fields those appear."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, count
from typing import Any, NamedTuple

from reslint.errors import InputError
from reslint.fix.chart.keys import KeySpace
from reslint.fix.chart.search.pdb_keys import PdbKeys
from reslint.fix.chart.settings import KeySetting, ValuesKey
from reslint.fix.files.data import contains
from reslint.fix.plan.changes import PDB_KIND, FieldChange
from reslint.fix.plan.side_effects import ObjectIndex
from reslint.model.workloads.workload import Workload
from reslint.read.data import ABSENT, value_at
from reslint.read.document import Document, FieldPath, format_path
from reslint.selector import read_selector

_MOST_RENDERS = 30
_UNITS = {"cpu": "m", "memory": "Mi"}


class Sentinel(NamedTuple):
    subject: ValuesKey | PdbKeys
    settings: tuple[KeySetting, ...]
    #: What to look for in the output.
    token: str | int


class KeyEffect(NamedTuple):
    """A key of the values that a render showed to reach a field."""

    key: ValuesKey
    #: Setting the key takes away what the chart would write there itself.
    replaces: bool
    #: The keys that the chart itself adds to each entry of the list.
    supplied: frozenset[str | int] = frozenset()


class SentinelRenders:
    """The renders that show which keys of the values reach which fields."""

    def __init__(
        self, space: KeySpace, render: Callable[[Iterable[KeySetting]], Sequence[Document]]
    ) -> None:
        self._space = space
        self._render = render
        self._renders = 0
        self._serial = count(1)
        #: The sentinels that rendered, each batch with its output.
        self._batches: list[tuple[list[Sentinel], ObjectIndex]] = []
        self._tried: set[ValuesKey | PdbKeys] = set()
        #: Those with which the chart does not render. It may still take the real value.
        self.refused: set[ValuesKey | PdbKeys] = set()

    def run(
        self, keys: Sequence[tuple[ValuesKey, FieldChange]], sections: Iterable[PdbKeys]
    ) -> None:
        """A key is tried once. Of two for one key, the second waits for the next call."""
        # Odd and low, for charts that check for a quorum or do something for each replica.
        present = [field.present for _, field in keys if type(field.present) is int]
        numbers = (number for number in count(5, 2) if number not in present)
        sentinels, taken = [], set()
        for key, field in keys:
            if key not in self._tried and key.leaf not in taken:
                taken.add(key.leaf)
                token, value = self._sentinel_value(field, numbers)
                sentinels.append(Sentinel(key, (KeySetting(key, value),), token))
        for section in (section for section in sections if section not in self._tried):
            number = next(numbers)
            limits = section.at_most(number, self._space) + section.at_least(number, self._space)
            candidate = limits[0] if limits else section.switched_on
            sentinels.append(Sentinel(section, candidate.settings, number))
        self._tried.update(sentinel.subject for sentinel in sentinels)
        self._run(sentinels)

    def effects(self, field: FieldChange) -> list[KeyEffect]:
        found = []
        for sentinels, documents in self._batches:
            document = documents.counterpart(field.document)
            if document is None or (value := value_at(document.data, field.path)) == field.present:
                continue
            keys = [key for key in _shown(sentinels, value) if isinstance(key, ValuesKey)]
            twice = (path for path, _ in document.duplicate_keys if path[:-2] == field.path)
            supplied = frozenset(path[-1] for path in twice)
            # Lists whose sentinels show side by side are joined: neither hides the other.
            is_joined = len(keys) > 1 and type(value) is list
            for key in keys:
                replaces = not is_joined and _replaces(key, field, document)
                found.append(KeyEffect(key, replaces, supplied))
        return found

    def pdb_sections(self, workload: Workload) -> tuple[list[PdbKeys], bool]:
        """Those whose sentinel is in a PodDisruptionBudget of these pods, and whether any is."""
        found, appeared = [], False
        for sentinels, documents in self._batches:
            for budget in (d for d in documents.values() if d.kind == PDB_KIND):
                spec = budget["spec"]
                selector = read_selector(spec["selector"])
                if selector and selector.matches(workload.pod.labels):
                    appeared, limits = True, (spec["maxUnavailable"], spec["minAvailable"])
                    shown = _shown(sentinels, *(limit.value for limit in limits))
                    shown += [s.subject for s in sentinels if _is_switch_of(s.subject, budget)]
                    found += [section for section in shown if isinstance(section, PdbKeys)]
        return found, appeared

    def _sentinel_value(self, field: FieldChange, numbers: Iterator[int]) -> tuple[str | int, Any]:
        example = field.present if field.wanted is ABSENT else field.wanted
        if type(example) is int:
            number = next(numbers)
            return number, number
        serial = next(self._serial)
        token = f"reslint-{serial}-mark"
        if unit := _UNITS.get(str(field.path[-1])):
            token = f"{7001 + 2 * serial}{unit}"
        if type(example) is not list:
            return token, token
        item = example[-1]
        if type(item) is not dict:
            return token, [token]
        name = next((name for name in ("topologyKey", "key") if name in item), next(iter(item)))
        return token, [{**item, name: token}]

    def _run(self, sentinels: list[Sentinel]) -> None:
        if not sentinels or self._renders >= _MOST_RENDERS:
            return
        self._renders += 1
        try:
            documents = self._render(chain(*(sentinel.settings for sentinel in sentinels)))
        except InputError as error:
            named = [sentinel for sentinel in sentinels if _is_named(sentinel, error.message)]
            if refused := sentinels if len(sentinels) == 1 else named:
                self.refused.update(sentinel.subject for sentinel in refused)
                self._run([sentinel for sentinel in sentinels if sentinel not in refused])
                return
            for half in _split(sentinels, error.message):
                self._run(half)
        else:
            self._batches.append((sentinels, ObjectIndex(documents)))


def _is_switch_of(section: ValuesKey | PdbKeys, budget: Document) -> bool:
    """A budget whose limit is written in its template can show no sentinel."""
    if isinstance(section, ValuesKey) or section.maximum or section.minimum:
        return False
    return section.template == (budget.template or "").partition("/")[2]


def _is_named(sentinel: Sentinel, stderr: str) -> bool:
    """As Helm 4 and Helm 3 name a value that the schema refuses."""
    keys = {path for key, _, _ in sentinel.settings for path in (key.path, key.leaf)}
    pointers = (f"at '/{'/'.join(map(str, key))}': " for key in keys)
    dotted = (f" - {format_path(key)}: " for key in keys)
    return any(spelling in stderr for spelling in (*pointers, *dotted))


def _split(sentinels: list[Sentinel], stderr: str) -> tuple[list[Sentinel], list[Sentinel]]:
    """Those that Helm does not blame and those that it does; else two halves."""
    spellings: tuple[Callable[[FieldPath], str], ...] = (
        lambda path: "/" + "/".join(map(str, path[-2:])),
        lambda path: format_path(path[-2:]),
        lambda path: str(path[-1]),
    )
    for spelt in spellings:
        blamed = [sentinel for sentinel in sentinels if spelt(sentinel.subject.path) in stderr]
        if 0 < len(blamed) < len(sentinels):
            return [sentinel for sentinel in sentinels if sentinel not in blamed], blamed
    return sentinels[: len(sentinels) // 2], sentinels[len(sentinels) // 2 :]


def _shown(sentinels: Iterable[Sentinel], *values: Any) -> list[ValuesKey | PdbKeys]:
    return [keys for keys, _, token in sentinels if any(_shows(value, token) for value in values)]


def _shows(value: Any, token: str | int) -> bool:
    if type(value) is list:
        return type(token) is str and token in repr(value)
    return str(value) == str(token)


def _replaces(key: ValuesKey, field: FieldChange, rendered: Document) -> bool:
    path = field.path if key.is_merged else field.path[: len(field.path) - len(key.rest)]
    return _loses(value_at(field.document.data, path), value_at(rendered.data, path))


def _loses(before: Any, after: Any) -> bool:
    if type(before) is dict and type(after) is dict:
        return any(key not in after or _loses(item, after[key]) for key, item in before.items())
    return type(before) is list and not contains(after, before)
