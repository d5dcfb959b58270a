"""A source that kustomize builds."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from reslint.errors import Location
from reslint.read.document import Document, Field, FieldPath
from reslint.record import replace
from reslint.sources.argocd.application import Source
from reslint.sources.argocd.deployment import LaterSource, SourceTarget
from reslint.sources.declaration import OVERRIDDEN, Declaration
from reslint.sources.kustomize.kustomization import Kustomization
from reslint.sources.kustomize.target import KustomizeTarget
from reslint.sources.source import LoadedTarget, Target

_REPLACED = ("namePrefix", "nameSuffix", "namespace")
#: With any of these, the folder as it stands is another release.
_BEARING = ("patches", "replicas", "components", "commonLabels")


class KustomizeSourceTarget(SourceTarget, frozen=True, kw_only=True):
    """A kustomization with the `kustomize` options of its source."""

    kind = "argocd_kustomize"
    noun = "kustomization"
    is_editable = True

    source: Source
    later: Sequence[LaterSource] = ()

    def is_rendered_like(self, listed: Target) -> bool:
        written = Kustomization(self.root, self.source.folder)
        is_as_written = self.as_listed().kustomization.builds_like(written)
        return is_as_written and super().is_rendered_like(listed)

    def needs_its_namespace(self) -> bool:
        """No build is needed where the kustomization gives every object one."""
        is_written = self.as_listed().kustomization.content["namespace"].text
        return not is_written and super().needs_its_namespace()

    def own_inputs(self) -> Iterable[str]:
        return self.as_listed().inputs()

    def may_declare(self) -> bool:
        return self.as_listed().may_declare()

    def recipe(self, portable: Callable[[str], str]) -> list[Any]:
        return self.as_listed().recipe(portable)

    def as_listed(self) -> KustomizeTarget:
        source = self.source
        edit = partial(_edited, source) if source.options["kustomize"].value else None
        return KustomizeTarget(
            self.settings, self.name, self.at, kustomize=source.folder, edit=edit, is_deployed=True
        )

    def load(self) -> LoadedTarget:
        return self.deployed(lambda: replace(self.as_listed().load(), target=self))


def with_kustomization(bare: Declaration, source: Source) -> Declaration:
    """Return the declaration with the kustomization that the source builds."""
    options = source.options["kustomize"]
    for component in options["components"]:
        source.repository.path(component.text, component, source.folder)
    return replace(
        bare,
        obstacle=OVERRIDDEN if any(options[key].value for key in _BEARING) else None,
        path=source.folder,
        make_target=partial(KustomizeSourceTarget, source=source),
    )


def _edited(source: Source, content: Field) -> Field:
    """Return the kustomization after the `kustomize edit` commands that Argo CD runs."""
    options, data = source.options["kustomize"], dict(content.value)
    origins: dict[FieldPath, Field] = {}

    def append(key: str, added: Iterable[tuple[Field, Any]], kept: Iterable[Field]) -> None:
        items = [*((own, own.value) for own in kept), *added]
        if items:
            data[key] = [value for _, value in items]
            origins.update({(key, index): at for index, (at, _) in enumerate(items)})

    def set_by_name(key: str, given: dict[str, tuple[Field, Any]]) -> None:
        append(key, given.values(), (own for own in content[key] if own["name"].text not in given))

    for key in (key for key in _REPLACED if options[key].as_written):
        data[key], origins[key,] = options[key].as_written, options[key]
    images = [(own, _image(source.substituted(own.text), content)) for own in options["images"]]
    set_by_name("images", {image["name"]: (at, image) for at, image in images})
    set_by_name("replicas", {own["name"].text: (own, _count(own)) for own in options["replicas"]})
    append("patches", ((own, own.value) for own in options["patches"]), content["patches"])
    append("components", _components(source, content), content["components"])
    if labels := _substituted(source, options["commonLabels"]):
        if options["labelWithoutSelector"].value is True:
            entry = {
                "pairs": labels,
                "includeTemplates": bool(options["labelIncludeTemplates"].value),
            }
            append("labels", [(options["commonLabels"], entry)], content["labels"])
        else:
            data["commonLabels"] = content["commonLabels"].labels | labels
    if annotations := options["commonAnnotations"].labels:
        if options["commonAnnotationsEnvsubst"].value is True:
            annotations = _substituted(source, options["commonAnnotations"])
        data["commonAnnotations"] = content["commonAnnotations"].labels | annotations

    def locate(path: FieldPath) -> Location:
        length = next((length for length in (2, 1) if path[:length] in origins), 0)
        return origins.get(path[:length], content).follow(path[length:]).location

    return Document(data, content.document.path, locate).root


def _substituted(source: Source, mapping: Field) -> dict[str, str]:
    return {key: source.substituted(text) for key, text in mapping.labels.items()}


def _count(entry: Field) -> dict[str, Any]:
    count = entry["count"]
    return {
        "name": entry["name"].text,
        "count": int(count.text) if count.text.isdecimal() else count.value,
    }


def _components(source: Source, content: Field) -> list[tuple[Field, str]]:
    options = source.options["kustomize"]
    may_be_missing = options["ignoreMissingComponents"].value is True
    return [
        (own, own.text)
        for own in options["components"]
        if own.text not in content["components"].texts
        if not may_be_missing or source.root.exists(f"{source.folder}/{own.text}")
    ]


def _image(text: str, content: Field) -> dict[str, str]:
    """An entry of `images`, for `[old=]new[:tag][@digest]`. A `*` keeps what the entry had."""
    old, _, rest = text.rpartition("=")
    rest, _, digest = rest.partition("@")
    new, tag = found.groups() if (found := re.fullmatch(r"(.*):([^/]*)", rest)) else (rest, "")
    name = old or new
    before = next((own.labels for own in content["images"] if own["name"].text == name), {})
    given = {"name": name, "newName": old and new, "newTag": tag, "digest": digest}
    entry = {key: before.get(key, "") if value == "*" else value for key, value in given.items()}
    return {key: value for key, value in entry.items() if value}
