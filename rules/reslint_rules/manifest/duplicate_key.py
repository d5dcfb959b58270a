"""A key is written twice in one mapping.

Why: kubectl and Helm keep the last value and drop the first without a word. Two mappings are
not merged, so a second `affinity` or `labels` silently undoes the first.

Bad:
    priorityClassName: app-high
    priorityClassName: app-low
Good:
    priorityClassName: app-high
"""

from collections.abc import Iterator

from reslint.api import Document, Finding, Scope, Severity, rule, shown_key, without_stray_key


@rule("duplicate-key", severity=Severity.WARNING, scope=Scope.OBJECT, ci_only="needs the YAML text")
def check(document: Document) -> Iterator[Finding]:
    for path, first_line in document.duplicate_keys:
        written = document.root.follow(path)
        at = without_stray_key(written)
        first = "the first value" if document.template else f"the value on line {first_line}"
        message = f"{first} is lost: {shown_key(at)} is written twice"
        yield Finding(message, at, "Keep one of them, or merge the two.", part=str(written))
