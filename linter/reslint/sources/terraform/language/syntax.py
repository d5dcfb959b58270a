"""Parses HCL's native syntax. python-hcl2 gives expressions back as text, without their lines."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from reslint.errors import InputError, Location
from reslint.sources.terraform.language import nodes
from reslint.sources.terraform.language.nodes import Block, Expression, Item, Literal, StringPart

_BLANK = re.compile(r"(?:[ \t\r]+|(?:#|//)[^\n]*|/\*.*?\*/)*", re.DOTALL)
_BLANK_LINES = re.compile(r"(?:\s+|(?:#|//)[^\n]*|/\*.*?\*/)*", re.DOTALL)
_TOKEN = re.compile(
    r"[^\W\d][\w-]*(?:::[\w-]+)*|\d+(?:\.\d+)?(?:[eE][-+]?\d+)?|<<-?[\w-]+\r?\n"
    r"|\.\.\.|[=!<>]=|=>|&&|\|\||~\}|.|\Z",
    re.DOTALL,
)
_QUOTED_TEXT = re.compile(r'(?:\\.|\$\$\{|%%\{|[$%](?!\{)|[^"\\\n$%]+)*')
_LINE_OF_TEXT = re.compile(r"(?:\$\$\{|%%\{|[$%](?!\{)|[^\n$%]+)*\n?")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|U(000[0-9a-fA-F]{5})|(.))")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_KEYWORDS = {"true": True, "false": False, "null": None}
_OPERATORS = ("||", "&&", "== !=", "< <= > >=", "+ -", "* / %")
_PRECEDENCE = {sign: rank for rank, signs in enumerate(_OPERATORS) for sign in signs.split()}


def parse_file(text: str, path: str) -> Block:
    """Raise InputError, with the line, where the text is not HCL."""
    return _Parser(text, path).body(Block("", [], Location(path)), "")


def parse_template(text: str, path: str) -> Expression:
    return _Parser(text, path).template("")


def parse_expression(text: str) -> Expression:
    return _Parser(text, "").enclosed("")


class _Keyword(NamedTuple):
    """What stands in a template's `%{ }`."""

    word: str
    head: Expression | None = None


_TemplateToken = Expression | _Keyword


class _Parser:
    def __init__(self, text: str, path: str) -> None:
        self._text, self._path, self._position = text, path, 0
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self._blank = _BLANK

    def body(self, block: Block, closing: str) -> Block:
        while self._skip_lines() != closing:
            at, name = self._here(), self._name()
            if self._accept("="):
                block.arguments[name] = Item(self._expression(), at)
            else:
                labels = []
                while not self._accept("{"):
                    labels.append(self._label())
                block.blocks.append(self.body(Block(name, labels, at), "}"))
            if self._peek() not in ("\n", closing):
                raise self._error("the end of the line")
        self._next()
        return block

    def enclosed(self, closing: str) -> Expression:
        outer, self._blank = self._blank, _BLANK_LINES
        expression = self._expression()
        self._expect(closing)
        self._blank = outer
        return expression

    def _label(self) -> str:
        if not self._accept('"'):
            return self._name()
        label = self.template('"')
        if not isinstance(label, Literal):
            raise self._error("a plain label")
        return str(label.value)

    # Expressions.

    def _expression(self) -> Expression:
        condition = self._operation(0)
        if not self._accept("?"):
            return condition
        if_true = self._expression()
        self._expect(":")
        return nodes.Conditional(condition, if_true, self._expression())

    def _operation(self, lowest: int) -> Expression:
        left: Expression
        if self._peek() in ("!", "-"):
            left = nodes.Operation(self._next(), [self._operation(len(_OPERATORS))])
        else:
            left = self._steps(self._term())
        while (rank := _PRECEDENCE.get(self._peek(), -1)) >= lowest:
            left = nodes.Operation(self._next(), [left, self._operation(rank + 1)])
        return left

    def _steps(self, target: Expression, *, only_attributes: bool = False) -> Expression:
        while self._peek() == "." or (self._peek() == "[" and not only_attributes):
            if self._next() == "[":
                if self._accept("*"):
                    self._expect("]")
                    return nodes.Splat(target, self._steps(nodes.Name("*")))
                target = nodes.Index(target, self.enclosed("]"))
            elif self._accept("*"):
                target = nodes.Splat(target, self._steps(nodes.Name("*"), only_attributes=True))
            elif self._peek()[:1].isdecimal():
                for index in self._next().split("."):  # `a.0.1` is scanned as one number
                    target = nodes.Index(target, Literal(int(float(index))))
            else:
                target = nodes.Index(target, Literal(self._name()))
        return target

    def _term(self) -> Expression:
        token = self._peek()
        if token[:1].isdecimal():
            return Literal(int(token) if self._next().isdecimal() else float(token))
        if token.startswith("<<"):
            mark = self._next()[2:].strip()
            return self.template(mark.removeprefix("-"), is_indented=mark.startswith("-"))
        if self._accept('"'):
            return self.template('"')
        if self._accept("("):
            return self.enclosed(")")
        if token in ("[", "{"):
            outer, self._blank = self._blank, _BLANK_LINES
            collection = self._tuple() if self._next() == "[" else self._object()
            self._blank = outer
            return collection
        name = self._name("a value")
        if self._accept("("):
            return self._call(name)
        return Literal(_KEYWORDS[name]) if name in _KEYWORDS else nodes.Name(name)

    def _call(self, function: str) -> Expression:
        outer, self._blank = self._blank, _BLANK_LINES
        arguments, is_expanded = [], False
        while self._peek() != ")":
            arguments.append(self._expression())
            is_expanded = self._accept("...")
            if not self._accept(","):
                break
        self._expect(")")
        self._blank = outer
        return nodes.FunctionCall(function, arguments, is_expanded)

    def _tuple(self) -> Expression:
        if self._accept("for"):
            return self._for("]")
        items = []
        while self._peek() != "]":
            at = self._here()
            items.append(Item(self._expression(), at))
            if not self._accept(","):
                break
        self._expect("]")
        return nodes.TupleOf(items)

    def _object(self) -> Expression:
        if self._accept("for"):
            return self._for("}")
        self._blank, items = _BLANK, []
        while (first := self._skip_lines()) != "}":
            at, key = self._here(), self._expression()
            if first[:1].isidentifier():  # A bare word is the key itself.
                key = Literal(first) if isinstance(key, nodes.Name | Literal) else key
            if not self._accept(":"):
                self._expect("=")
            items.append((key, Item(self._expression(), at)))
            if not self._accept(",") and self._peek() not in ("\n", "}"):
                raise self._error("a comma or }")
        self._next()
        return nodes.ObjectOf(items)

    def _for(self, closing: str) -> Expression:
        loop = self._loop_head()
        self._expect(":")
        loop = loop._replace(value=self._expression())
        if closing == "}":
            self._expect("=>")
            value = self._expression()
            loop = loop._replace(key=loop.value, value=value, is_grouped=self._accept("..."))
        if self._accept("if"):
            loop = loop._replace(condition=self._expression())
        self._expect(closing)
        return loop

    def _loop_head(self) -> nodes.For:
        key, value = None, self._name()
        if self._accept(","):
            key, value = value, self._name()
        self._expect("in")
        return nodes.For(key, value, self._expression(), Literal(None))

    # Templates.

    def template(self, closing: str, *, is_indented: bool = False) -> Expression:
        """Up to a quote, a heredoc's mark or, with no `closing`, the end."""
        outer, self._blank = self._blank, _BLANK_LINES
        tokens = self._template_tokens(closing)
        self._blank = outer
        parts, end = self._nested(iter(_unindented(tokens) if is_indented else tokens))
        if end:
            raise InputError(f"this is not valid HCL: a template has a stray {end}", self._here())
        match parts:
            case []:
                return Literal("")
            case [StringPart(text, None)]:
                return Literal(text)
            case [only] if not isinstance(only, StringPart | nodes.Directive):
                return only
        return nodes.StringTemplate(parts)

    def _template_tokens(self, closing: str) -> list[_TemplateToken]:
        tokens: list[_TemplateToken] = []
        start, is_quoted, strips_next = self._location(), closing == '"', False
        while not self._accept_closing(closing):
            if self._text.startswith(("${", "%{"), self._position):
                is_directive = self._text[self._position] == "%"
                strips = self._text.startswith("~", self._position + 2)
                self._position += 3 if strips else 2
                if strips and tokens and isinstance(last := tokens[-1], StringPart):
                    tokens[-1] = last._replace(text=last.text.rstrip())
                tokens.append(self._keyword() if is_directive else self._expression())
                if not (strips_next := self._accept("~}")):
                    self._expect("}")
                continue
            at = None if is_quoted else self._location()
            text = self._match(_QUOTED_TEXT if is_quoted else _LINE_OF_TEXT)
            if not text:
                raise InputError("this is not valid HCL: a string is not closed", start)
            self._position += len(text)
            text = text.replace("$${", "${").replace("%%{", "%{")
            text = _ESCAPE.sub(_unescaped, text) if is_quoted else text
            tokens.append(StringPart(text.lstrip() if strips_next else text, at))
            strips_next = False
        return tokens

    def _accept_closing(self, closing: str) -> bool:
        text, position = self._text, self._position
        if not closing:
            return position == len(text)
        if closing == '"':
            end, is_there = position + 1, text.startswith('"', position)
        elif is_there := text[position - 1] == "\n":
            end = found if (found := text.find("\n", position)) >= 0 else len(text)
            is_there = text[position:end].strip() == closing
        if is_there:
            self._position = end
        return is_there

    def _keyword(self) -> _Keyword:
        word = self._name()
        if word in ("if", "for"):
            return _Keyword(word, self._expression() if word == "if" else self._loop_head())
        return _Keyword(word)

    def _nested(self, tokens: Iterator[_TemplateToken]) -> tuple[list[Expression], str]:
        """Return the parts up to the next `else`, `endif` or `endfor`, and that word."""
        parts: list[Expression] = []
        for token in tokens:
            if not isinstance(token, _Keyword):
                parts.append(token)
                continue
            if token.head is None:
                return parts, token.word
            first, end = self._nested(tokens)
            second, end = self._nested(tokens) if end == "else" else ([], end)
            if end != f"end{token.word}":
                raise self._error(f"end{token.word}")
            inner: nodes.For | nodes.Conditional
            if token.word == "for" and isinstance(token.head, nodes.For):
                inner = token.head._replace(value=nodes.StringTemplate(first))
            else:
                inner = nodes.Conditional(
                    token.head, nodes.StringTemplate(first), nodes.StringTemplate(second)
                )
            parts.append(nodes.Directive(inner, any(map(_spans_lines, [*first, *second]))))
        return parts, ""

    # Tokens.

    def _match(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self._text, self._position)
        return match[0] if match else ""

    def _peek(self) -> str:
        self._position += len(self._match(self._blank))
        return self._match(_TOKEN)

    def _skip_lines(self) -> str:
        self._position += len(self._match(_BLANK_LINES))
        return self._match(_TOKEN)

    def _next(self) -> str:
        token = self._peek()
        self._position += len(token)
        return token

    def _accept(self, token: str) -> bool:
        if is_there := self._peek() == token:
            self._position += len(token)
        return is_there

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise self._error(token or "the end")

    def _name(self, expected: str = "a name") -> str:
        if not self._peek()[:1].isidentifier():
            raise self._error(expected)
        return self._next()

    def _here(self) -> Location:
        self._peek()
        return self._location()

    def _location(self) -> Location:
        line = bisect_right(self._line_starts, self._position)
        return Location(self._path, line, self._position - self._line_starts[line - 1] + 1)

    def _error(self, expected: str) -> InputError:
        return InputError(f"this is not valid HCL: {expected} is missing", self._location())


def _unescaped(match: re.Match[str]) -> str:
    return _ESCAPED.get(match[3], match[3]) if match[3] else chr(int(match[1] or match[2], 16))


def _spans_lines(part: Expression) -> bool:
    if isinstance(part, nodes.Directive):
        return part.spans_lines
    return isinstance(part, StringPart) and "\n" in part.text


def _unindented(tokens: list[_TemplateToken]) -> list[_TemplateToken]:
    """As HCL's flushHeredocTemplateParts, which runs after `~` has stripped its blanks."""
    indents, starts_line = {}, True
    for index, token in enumerate(tokens):
        text = token.text if isinstance(token, StringPart) else ""
        if starts_line and (text.strip() or not text.endswith("\n")):
            indents[index] = len(text) - len(text.lstrip())
        starts_line = text.endswith("\n")
    least = min(indents.values(), default=0)
    return [
        StringPart(token.text[least:], token.at)
        if isinstance(token, StringPart) and at in indents
        else token
        for at, token in enumerate(tokens)
    ]
