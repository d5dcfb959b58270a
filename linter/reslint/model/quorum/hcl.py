"""Outlines the HCL or JSON configuration of Vault and Consul.

They read HCL 1, parts of which the HCL 2 libraries refuse; and a library's errors quote the
text, which may be a Secret's.
"""

import re
from collections.abc import Iterator

from reslint.record import Record

#: The scalars by their lower-cased path of keys and labels. A block is there too, as "".
HclValues = dict[tuple[str, ...], str]

_DEEPEST = 40
_TOKEN = re.compile(
    r"""(?P<blank>\s+|(?:\#|//)[^\n]*|/\*.*?\*/)
      | "(?P<string>(?:\$\{[^{}\n]*\}|\$(?!\{[^{}\n]*\})|[^"\\\n$]|\\.)*)"
      | <<-?(?P<mark>\w+)\r?\n(?P<heredoc>.*?)^[ \t]*(?P=mark)\r?$
      | (?P<word>(?:[\w.+-]|\$\{\w+\}|\$\(\w+\)|\$\w)+)
      | (?P<sign>[{}\[\]=:,])""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_UNCLOSED = {'"': "a string", "/*": "a comment", "<<": "a heredoc"}


class HclError(ValueError):
    """A syntax error, told without quoting the text."""

    def __init__(self, reason: str, line: int) -> None:
        super().__init__(f"{reason} on its line {line}")


class _Token(Record):
    #: A punctuation mark, `text` or `end`.
    kind: str
    text: str
    line: int


def outline(text: str) -> HclValues:
    reader = _Reader(text.removeprefix("\ufeff"))
    if reader.skip("{"):
        reader.body((), "}", 1)
    reader.body((), "end", 1)
    return reader.found


def _tokens(text: str) -> Iterator[_Token]:
    position, line = 0, 1
    while position < len(text):
        match = _TOKEN.match(text, position)
        if match is None:
            opened = [name for mark, name in _UNCLOSED.items() if text.startswith(mark, position)]
            raise HclError(f"{opened[0]} is left open" if opened else "a stray character", line)
        if match["sign"]:
            yield _Token(match["sign"], "", line)
        elif not match["blank"]:
            yield _Token("text", match["string"] or match["heredoc"] or match["word"] or "", line)
        position, line = match.end(), line + match[0].count("\n")
    yield _Token("end", "", line)


class _Reader:
    def __init__(self, text: str) -> None:
        self.found: HclValues = {}
        self._tokens = _tokens(text)
        self._next = next(self._tokens)
        self._depth = 0

    def _take(self) -> _Token:
        token, self._next = self._next, next(self._tokens, self._next)
        return token

    def skip(self, *kinds: str) -> bool:
        return self._next.kind in kinds and bool(self._take())

    def body(self, path: tuple[str, ...], closer: str, opened: int) -> None:
        """The items of the file, of a block or of a list."""
        while not self.skip(closer):
            if self._next.kind == "end":
                raise HclError(f"a {'list' if closer == ']' else 'block'} is left open", opened)
            self._value(path if closer == "]" else path + self._keys())
            self.skip(",")

    def _keys(self) -> tuple[str, ...]:
        line = self._next.line
        keys: list[str] = []
        while self._next.kind == "text" and len(keys) < _DEEPEST:
            keys.append(self._take().text.lower())
        if not keys:
            raise HclError(f"a stray {self._next.kind}", line)
        if self._next.kind != "{" and not (len(keys) == 1 and self.skip("=", ":")):
            raise HclError("a key lacks its = or {", line)
        return tuple(keys)

    def _value(self, path: tuple[str, ...]) -> None:
        token = self._take()
        if token.kind == "text":
            self.found[path] = token.text
            return
        if token.kind not in ("{", "["):
            raise HclError("a value is missing", token.line)
        if self._depth == _DEEPEST:
            raise HclError("blocks nest too deeply", token.line)
        if token.kind == "{":
            self.found.setdefault(path, "")
        self._depth += 1
        self.body(path, "}" if token.kind == "{" else "]", token.line)
        self._depth -= 1
