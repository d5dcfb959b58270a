"""A HelmRelease with a whole layer of values that is encrypted, or kept in a secret store."""

from collections.abc import Callable
from functools import partial

from reslint.errors import Location
from reslint.read.data import scalars_in
from reslint.read.document import Field, FieldPath, UnknownField
from reslint.sources.helm.values_file import Layer
from reslint.sources.release.target import ReleaseTarget
from reslint.sources.source import LoadedTarget
from reslint.sources.workloads import looks_like_a_workload

_NAME: FieldPath = ("metadata", "name")


class PartlyHiddenRelease(ReleaseTarget, frozen=True, kw_only=True):
    """It is rendered without that layer, which may set whatever no stronger layer does."""

    is_editable = False

    #: The last such entry of `valuesFrom`.
    hidden: Field
    stronger: tuple[Layer, ...]

    def load(self) -> LoadedTarget:
        loaded, key = super().load(), self.hidden.path[1:]
        known = {
            layer.at.follow(path).location
            for layer in self.stronger
            if layer.at is not None
            for path, _ in scalars_in(layer.data)
        }
        for document in loaded.reading.documents:
            fields = [field for _, field in document["spec"].entries()]
            sure = [own for own in fields if own.integer is not None and own.location in known]
            others = (UnknownField(own.path, key, False) for own in fields if own not in sure)
            document.unknown += tuple(others)
            if looks_like_a_workload(document):
                document.unknown += (UnknownField(_NAME, key, True),)
                document.locate = partial(self._locate, document.locate)
        trace = loaded.trace
        loaded.trace = lambda found: found.location if found.path == _NAME else trace(found)
        return loaded

    def _locate(self, locate: Callable[[FieldPath], Location], path: FieldPath) -> Location:
        return self.hidden.location if path == _NAME else locate(path)
