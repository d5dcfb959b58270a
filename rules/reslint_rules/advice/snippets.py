"""Values as they are written in a hint: YAML on one line, ready to paste."""

from reslint.api import Field
from reslint.fix.text.dump import flow

__all__ = ["flow", "short"]


def short(field: Field) -> str:
    """A field's path from the pod's spec, where it has one."""
    return str(field).rpartition("template.spec.")[2]
