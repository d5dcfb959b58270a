"""Follows declarations from the top down, and gives each release that they deploy a target."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import count

from reslint.read.document import Document, Field, Reading
from reslint.read.files import documents_in
from reslint.read.folders import FolderSearch
from reslint.read.paths import as_posix, is_within
from reslint.record import Record, replace
from reslint.sources.config import Config
from reslint.sources.declaration import Declaration, Reason
from reslint.sources.declared_target import DeclaredTarget, Provenance
from reslint.sources.load import read_targets
from reslint.sources.plain.source import PlainTarget
from reslint.sources.references import References
from reslint.sources.registry import TARGET_KINDS, is_deployer, kind_for_group, mentions_deployer
from reslint.sources.source import LoadedTarget, Progress, Target

_DEEPEST = 20
_TOO_DEEP = Reason(f"more than {_DEEPEST} declarations lead to it", "end that loop, or")


class _Start(Record):
    """A target that was listed or found, and may declare others. Plain files count one by one."""

    target: Target
    file: str | None = None

    @property
    def path(self) -> str:
        return self.file or self.target.folder or self.target.home.path


class DeclaredTargets:
    """The targets that one run's declarations stand for. Nothing is rendered for them twice."""

    def __init__(
        self,
        config: Config,
        search: FolderSearch,
        may_declare: Callable[[Target], bool],
        progress: Progress | None,
    ) -> None:
        self._config, self._root, self._progress = config, config.root, progress
        #: The target that renders each declaration, where one does.
        self.targets: dict[Declaration, Target] = {}
        self._loaded: dict[Hashable, LoadedTarget] = {}
        self._declarations: dict[Hashable, list[Declaration]] = {}
        self._names = {target.name for target in config.targets}
        self._on_cluster: Callable[[str | None], References] = cache(
            lambda name: References(self._root, (), search, self._on_cluster, config.written)
        )
        #: By real path, the config's manifests and kustomizations.
        self._listed: dict[str, list[Target]] = defaultdict(list)
        for target in config.targets:
            if not (target.takes_values or target.only_declares or target.runs_commands):
                for path in target.paths:
                    self._listed[self._root.realpath(path)].append(target)
        #: By such a target's entry, the declared targets of its folder; None where it stands in.
        self._deployed_as: dict[Field | None, list[str | None]] = defaultdict(list)
        self._uses = cache(lambda target: self._root.realpaths(target.own_inputs()))
        self._inputs = cache(lambda target: list(target.inputs()))
        self._may_declare = may_declare
        self._matcher = cache(
            lambda kind: TARGET_KINDS[kind].load().matcher(self._root, config.targets, {})
        )

    def expand(
        self, targets: Sequence[Target], written: Sequence[Declaration], unread: Sequence[str]
    ) -> list[Target]:
        """Return the targets with all that they declare, and without what that is made of.

        `written` are the declarations as their files have them. `unread` are the manifests that
        are no target's, such as an Application beside its chart.
        """
        starts = [start for target in targets for start in self._starts_in(target)]
        starts += (_Start(self._holder(file), file) for file in unread)
        # What looks deployed waits, as whatever deploys it may patch it.
        deployed = self._looking_deployed(starts, written)
        users: dict[str, set[_Start]] = defaultdict(set)
        trees: dict[_Start, list[DeclaredTarget]] = {}

        def rest_of(target: Target, but: _Start | None = None) -> Target | None:
            if target.is_rendered and target.is_listed:
                return target
            return target.without(lambda p: bool(users[self._root.realpath(p)] - {but}))

        def is_replaced(start: _Start) -> bool:
            if start.file:
                return bool(users[self._root.realpath(start.file)] - {start})
            return rest_of(start.target, but=start) is None

        for is_late in (False, True):
            wave = [s for s in starts if (s in deployed) == is_late and not is_replaced(s)]
            for start, tree in self._grow(wave).items():
                trees[start] = tree
                for path in (path for target in tree for path in self._uses(target)):
                    users[path].add(start)
        for start in filter(is_replaced, list(trees)):
            for path in (path for target in trees.pop(start) for path in self._uses(target)):
                users[path].discard(start)
        for start in trees:  # A chart that only these use does not run on its defaults either.
            for found in self._loaded[_identity(start.target)].declarations:
                if found.is_switched_off and found.path:
                    users[self._root.realpath(found.path)].add(start)
        declared = [target for tree in trees.values() for target in tree]
        is_any_used = declared or any(users.values())
        if not is_any_used:
            return list(targets)
        return [*map(self._with_deployed_copies, filter(None, map(rest_of, targets))), *declared]

    def _with_deployed_copies(self, target: Target) -> Target:
        names = self._deployed_as.get(target.at) if target.is_rendered else None
        return replace(target, deployed_as=tuple(names)) if names and all(names) else target

    def concerning(self, paths: Sequence[str], targets: Sequence[Target]) -> list[DeclaredTarget]:
        """Those that are declared in these paths or made of their files, and what they lead to."""
        root, places = self._root, self._root.realpaths(paths)
        declared = [target for target in targets if isinstance(target, DeclaredTarget)]
        every = (found for own in self._declarations.values() for found in own)
        homes = root.realpaths(target.home.path for target in declared)
        homes -= root.realpaths(found.location.path for found in every if found not in self.targets)

        def is_inside(*own: str | None) -> bool:
            return not places.isdisjoint(root.with_parents(filter(None, own)))

        only_declaring = {
            path
            for path in filter(is_inside, homes)
            if all(map(is_deployer, documents_in(root, [path])))
        }
        named = {t for found, t in self.targets.items() if is_inside(found.path, t.home.path)}
        # A parent that only applies a declaration from there would bring in all its others.
        return [
            target
            for target in declared
            if not named.isdisjoint([target, *target.ancestors])
            or is_inside(*self._uses(target) - only_declaring)
        ]

    def undeployed(self, parts: Sequence[Target], targets: Sequence[Target]) -> Iterator[Target]:
        """What is left of the parts without all that the declared targets are made of."""
        used = {path for target in targets if target.is_declared for path in self._uses(target)}

        def is_used(path: str) -> bool:
            return self._root.realpath(path) in used

        for part in parts:
            if isinstance(part, PlainTarget):  # A file that was named may go too.
                named = tuple(path for path in part.named if not is_used(path))
                part = replace(part, named=named, found=(*part.found, *filter(is_used, part.named)))
            yield from filter(None, [part.without(is_used)])

    def loaded(self, target: Target) -> LoadedTarget | None:
        """Return the target as it was loaded on the way, if it was."""
        found = self._loaded.get(_identity(target))
        return found and replace(found, target=target)

    def declared_by(self, sources: Sequence[LoadedTarget]) -> Iterator[tuple[Declaration, Target]]:
        """Yield each declaration in these, with the target that holds it."""
        for source in sources:
            self._add(source)
        for source in sources:
            for deployer in _deployers(source):
                yield from ((found, source.target) for found in self._declare(source, deployer))

    def declared_in(self, document: Document) -> Iterator[tuple[Declaration, Target]]:
        """The same for an object whose file no target reads."""
        return self.declared_by([LoadedTarget(self._holder(document.path), Reading([document]))])

    def _holder(self, file: str) -> Target:
        """Return a stand-in for the target of a manifest that no target reads."""
        return PlainTarget(self._config.settings, paths=(os.path.dirname(file) or ".",))

    def _starts_in(self, target: Target) -> list[_Start]:
        if not isinstance(target, PlainTarget):
            return [_Start(target)] if self._may_declare(target) else []
        files = (file for file in target.files if file != "-")
        return [_Start(target, f) for f in files if mentions_deployer(self._root.content_of(f))]

    def _looking_deployed(
        self, starts: Sequence[_Start], written: Sequence[Declaration]
    ) -> set[_Start]:
        """Those at or below the path of a declaration that stands elsewhere."""
        real, declaring = self._root.realpath, defaultdict(set)
        for declaration in (found for found in written if found.path):
            declaring[real(declaration.path or "")].add(real(declaration.location.path))
        return {
            start
            for start in starts
            for above in self._root.with_parents([start.path])
            if any(not is_within(file, real(start.path)) for file in declaring.get(above, ()))
        }

    def _grow(self, starts: Sequence[_Start]) -> dict[_Start, list[DeclaredTarget]]:
        """Return the targets that each declares, at any depth."""
        trees: dict[_Start, list[DeclaredTarget]] = {start: [] for start in starts}
        new = [(start, start.target) for start in starts]
        waiting: list[tuple[_Start, LoadedTarget, Document | None]] = []
        while new or waiting:
            self._load([target for _, target in new])
            for start, target in new:
                source = self._loaded[_identity(target)]
                if start.file and target is start.target:
                    source = LoadedTarget(target, Reading(documents_in(self._root, [start.file])))
                    self._add(source)
                if target is start.target:
                    self._leave_to_its_root(start, source)
                waiting += ((start, source, deployer) for deployer in _deployers(source))
            lacking = [self._waits(source, deployer) for _, source, deployer in waiting]
            least = min(lacking, default=0)
            ready = [entry for entry, lack in zip(waiting, lacking, strict=True) if lack == least]
            waiting = [entry for entry, lack in zip(waiting, lacking, strict=True) if lack > least]
            new = []
            for start, source, deployer in ready:
                for child in map(self.targets.get, self._declare(source, deployer)):
                    if isinstance(child, DeclaredTarget) and child not in trees[start]:
                        trees[start].append(child)
                        new += [(start, child)] if child.may_declare() else []
        return trees

    def _leave_to_its_root(self, start: _Start, source: LoadedTarget) -> None:
        """If one of its objects deploys the start itself, the others count only in that render."""
        real, deployers = self._root.realpath, list(filter(None, _deployers(source)))

        def is_root(deployer: Document) -> bool:
            paths = (own.path for own in self._unplaced(source, deployer) if own.path)
            if not any(is_within(real(start.path), real(path)) for path in paths):
                return False
            own = {real(start.path), real(start.file or start.target.home.path)}
            targets = filter(None, map(self.targets.get, self._declare(source, deployer)))
            return any(own & self._uses(target) for target in targets if target.is_declared)

        if deployers[1:] and (roots := list(filter(is_root, deployers))):
            for deployer in (other for other in deployers if other not in roots):
                self._declarations[_key(source, deployer)] = []

    def _load(self, targets: Iterable[Target]) -> None:
        new = {key: t for t in targets if (key := _identity(t)) not in self._loaded}
        for key, source in zip(new, read_targets(list(new.values()), self._progress), strict=True):
            self._loaded[key] = source
            self._add(source)

    def _add(self, source: LoadedTarget) -> None:
        self._references(source.target).add(source.reading.documents, source.target)

    def _references(self, target: Target) -> References:
        return self._on_cluster(target.settings.cluster.name)

    def _waits(self, source: LoadedTarget, deployer: Document | None) -> int:
        references = self._references(source.target)
        return kind_for_group(deployer.group).load().waits(deployer, references) if deployer else 0

    def _declare(self, source: LoadedTarget, deployer: Document | None) -> list[Declaration]:
        """Those of an object; without one, those that loading the target has yielded."""
        if (key := _key(source, deployer)) not in self._declarations:
            found = self._unplaced(source, deployer)
            self._declarations[key] = [self._placed(own, source.target) for own in found]
        return self._declarations[key]

    def _unplaced(self, source: LoadedTarget, deployer: Document | None) -> Iterable[Declaration]:
        if deployer is None:
            return source.declarations
        kind = kind_for_group(deployer.group).load()
        return kind.declared_by(deployer, self._references(source.target))

    def _placed(self, declaration: Declaration, parent: Target) -> Declaration:
        """Give the declaration its target, unless that would be of no use."""
        config, make_target = self._config, declaration.make_target
        if make_target is None or declaration.is_switched_off:
            return declaration
        if is_unlisted(declaration, parent, config):
            return declaration
        settings = parent.settings
        if declaration.cluster:
            settings = config.settings_on(declaration.cluster, parent.at)
        namespace = config.flags.namespace or declaration.namespace or settings.namespace
        name = self._name(declaration, parent, settings.cluster.name)
        above = [parent, *(parent.ancestors if isinstance(parent, DeclaredTarget) else ())]
        if itself := next((target for target in above if target.name == name), None):
            self.targets[declaration] = itself  # A root that includes its own declaration.
            return declaration
        if len(above) > _DEEPEST:
            return replace(declaration, obstacle=_TOO_DEEP)
        if name in self._names:
            name = next(own for n in count(2) if (own := f"{name}-{n}") not in self._names)
        files = self._inputs(parent) if parent.is_rendered else [declaration.location.path]
        inputs = tuple(dict.fromkeys([*files, *declaration.referenced_files]))
        target = make_target(
            replace(settings, namespace=namespace),
            name,
            parent.at,
            provenance=Provenance(declaration.location, parent, inputs),
        )
        stand_ins = self._stand_ins(declaration, target)
        for listed in self._listing(declaration, target):
            self._deployed_as[listed.at].append(None if listed in stand_ins else name)
        if not stand_ins:
            self._names.add(name)
            self.targets[declaration] = target
        return declaration

    def _name(self, declaration: Declaration, parent: Target, cluster: str | None) -> str:
        """`Kind/namespace/name@cluster`. Baselines store it, so it rests on no other release."""
        document, file = declaration.document, declaration.location.path
        namespace = document.namespace if document else declaration.namespace
        own = "/".join(filter(None, (declaration.kind, namespace, declaration.name)))
        if parent.is_rendered:
            return f"{own}@{cluster or parent.name}"
        folder = as_posix(self._root.relpath(os.path.dirname(file) or ".", self._config.top))
        place = cluster or (None if file == "-" or folder == "." else folder)
        return f"{own}@{place}" if place else own

    def _listing(self, declaration: Declaration, target: Target) -> list[Target]:
        """The config's manifests and kustomizations at the path that it deploys."""
        same = self._listed.get(self._root.realpath(declaration.path)) if declaration.path else None
        return [listed for listed in same or () if listed.at is not target.at]

    def _stand_ins(self, declaration: Declaration, target: DeclaredTarget) -> list[Target]:
        """The config's targets that render the same, and not on another described cluster."""
        config, kind = self._config, declaration.target_kind
        if declaration.obstacle or not config.targets:
            return []
        if kind:
            is_listed = any(listed.kind == kind for listed in config.targets)
            match = self._matcher(kind)(declaration) if is_listed else None
            found = [match] if isinstance(match, Target) else []
        else:
            found = self._listing(declaration, target)
            if namespace := declaration.namespace:
                found = [own for own in found if own.settings.namespace in (None, namespace)]
        if declaration.cluster in (config.written["clusters"].value or ()):
            found = [own for own in found if own.settings.cluster.name == declaration.cluster]
        found = list(filter(target.is_rendered_like, found))
        told = [own for own in found if own.settings.namespace or not declaration.namespace]
        return told if told != found and target.needs_its_namespace() else found


def is_unlisted(declaration: Declaration, holder: Target | None, config: Config) -> bool:
    """By its file, the chart or kustomization that renders it, or its name."""
    kind, name, document = declaration.kind, declaration.name, declaration.document
    paths = [declaration.location.path, holder and holder.folder]
    names = [f"{kind}/{name}"]
    if document:  # It may generate the release, under another kind and name.
        names += [f"{kind}/{document.namespace}/{name}", f"{document.kind}/{document.name}"]
        names += [f"{document.kind}/{document.namespace}/{document.name}"]
    is_named = any(map(config.is_unlisted_name, names))
    return is_named or any(config.is_unlisted(path) for path in paths if path)


def _deployers(source: LoadedTarget) -> list[Document | None]:
    """None stands for the declarations that are no objects."""
    objects = filter(is_deployer, source.reading.documents)
    return [*([None] if source.declarations else []), *objects]


def _key(source: LoadedTarget, deployer: Document | None) -> Hashable:
    """Equal for an object however often its target is loaded."""
    target = source.target
    return target.name, deployer and (target.root.realpath(deployer.path), repr(deployer.data))


def _identity(target: Target) -> Hashable:
    """Equal for the targets that two searches of one run make of the same thing."""
    if isinstance(target, PlainTarget):
        return target.name, target.named, target.found
    return target.kind, target.name, json.dumps(target.recipe(str)), target.settings.namespace
