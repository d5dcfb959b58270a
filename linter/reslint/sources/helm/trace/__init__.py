"""The way back from a rendered field to the line that produced it."""

#: Fields that findings use to mean the object itself.
WHOLE_OBJECT = ((), ("metadata",), ("metadata", "name"), ("spec",))
