"""Splits the text after a mnemonic into operands and modifiers. It does not yet know the opcode."""

from __future__ import annotations

import re
from collections.abc import Container

from wavesmith.codec.register_names import FILES, RegisterNames, Registers
from wavesmith.codec.tokens import Call, Keyword, Token, Value
from wavesmith.deferred import Deferred, Scope
from wavesmith.errors import StatementError
from wavesmith.expressions import NAME, absolute, expect, parse_expression, parse_primary, skip_blanks
from wavesmith.isa.operand_kinds import VECTOR_KINDS, Half
from wavesmith.isa.targets import Target
from wavesmith.regexes import regex

_WORD = regex(rf"({NAME})[ \t]*(::|[:(\[]?)")
_NUMBERED = regex(r"(v|s|a|acc|ttmp)([0-9]{1,9})(\.[lh])?")
_DIMENSION = regex(r"[123]D\w*")
_REAL = regex(r"(?:-[ \t]*)?(?:(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)(?![\w.])")
_STRING = regex(r'"([^"]*)"')
_SEPARATOR = regex(r"[ \t]*,?[ \t]*")
_CALL_SEPARATOR = regex(r"[ \t]*[,&|]?[ \t]*")


class Survey:
    """A scope in which a scan notes where the expressions are. Each symbol must be among the numbers."""

    def __init__(self, numbers: dict[str, int]) -> None:
        self._numbers = numbers
        self.names: set[str] = set()
        self.spans: set[tuple[int, int]] = set()  # a scan may read a register twice

    def lookup(self, name: str) -> int | Deferred:
        if name not in self._numbers:
            raise StatementError("expected a number")
        self.names.add(name)
        return self._numbers[name]


def _expression(text: str, start: int, scope: Scope, is_primary: bool = False) -> tuple[int | Deferred, int]:
    value, end = parse_primary(text, start, scope) if is_primary else parse_expression(text, start, scope)
    if isinstance(scope, Survey):
        scope.spans.add((skip_blanks(text, start), end))
    return value, end


class Scanner:
    def __init__(self, target: Target, registers: RegisterNames, calls: Container[str], names: Container[str]) -> None:
        self._target = target
        self._registers = registers
        self._calls = calls
        self._names = names  # those that stand for themselves in arguments, such as BYTE_0

    def scan(self, text: str, at: int, keywords: Container[str], scope: Scope, operands: int = 0) -> list[Token]:
        """A bare word is a modifier if it is among `keywords`, and a symbol if not: a label may be called `done`.

        The first `operands` tokens are no bare modifiers, since `a16` and `scc` are registers too.
        """
        tokens: list[Token] = []
        at = skip_blanks(text, at)
        while at < len(text):
            token, at = self._token(text, at, keywords if len(tokens) >= operands else (), scope)
            tokens.append(token)
            separator = (_CALL_SEPARATOR if isinstance(token, Call) else _SEPARATOR).match(text, at)
            assert separator
            at = separator.end()
        return tokens

    def _token(self, text: str, at: int, keywords: Container[str], scope: Scope) -> tuple[Token, int]:
        if word := _WORD.match(text, at):
            name, sign = word.groups()
            if sign == ":":
                value, end = self._setting(text, word.end(), scope)
                return Keyword(at, name, value), end
            if sign == "(" and name in self._calls:
                return self._call(text, word, scope)
            if name in keywords:
                return Keyword(at, name, None), word.end(1)
            if name == "off":
                return Value(at, None), word.end(1)
        elif text[at] == "{":
            arguments, end = self._arguments(text, at + 1, "}", scope)
            return Call(at, "", tuple(arguments)), end
        return self._operand(text, at, scope)

    def _setting(self, text: str, at: int, scope: Scope) -> tuple[int | str | list[int | str] | Call, int]:
        at = skip_blanks(text, at)
        if text.startswith("[", at):
            return self._arguments(text, at + 1, "]", scope)
        if (word := _WORD.match(text, at)) and word[2] == "(" and word[1] in self._calls:
            return self._call(text, word, scope)
        return self._argument(text, at, scope)

    def _call(self, text: str, word: re.Match[str], scope: Scope) -> tuple[Call, int]:
        arguments, end = self._arguments(text, word.end(), ")", scope)
        return Call(word.start(), word[1], tuple(arguments)), end

    def _arguments(self, text: str, at: int, closer: str, scope: Scope) -> tuple[list[int | str], int]:
        arguments: list[int | str] = []
        more = not text.startswith(closer, skip_blanks(text, at))
        while more:
            at = skip_blanks(text, at)
            if closer == "}" and (key := _WORD.match(text, at)) and key[2] == ":":
                arguments.append(key[1])
                at = skip_blanks(text, key.end())
            argument, at = self._argument(text, at, scope)
            arguments.append(argument)
            at = skip_blanks(text, at)
            more = text.startswith(",", at)
            at += more
        return arguments, expect(closer, text, at)

    def _argument(self, text: str, at: int, scope: Scope) -> tuple[int | str, int]:
        if (word := _WORD.match(text, at)) and word[1] in self._names:
            return word[1], word.end(1)
        if dimension := _DIMENSION.match(text, at):
            return dimension[0], dimension.end()
        if string := _STRING.match(text, at):
            return string[1], string.end()
        return self._integer(text, at, scope)

    def _integer(self, text: str, at: int, scope: Scope) -> tuple[int, int]:
        value, end = _expression(text, at, scope)
        return value if isinstance(value, int) else self.absolute(value, skip_blanks(text, at)), end

    def absolute(self, value: Deferred, position: int) -> int:
        return absolute(value, self._target, position)

    def _operand(self, text: str, start: int, scope: Scope) -> tuple[Value, int]:
        """The wrappers nest in one order: sext or neg, then abs, then lit."""
        if text.startswith("[", start) and (listed := self._register_list(text, start, scope)):
            return listed
        if found := self._register(text, start, scope):
            return Value(start, found[0]), found[1]
        at, closers, wrappers = start, "", set()
        for name in ("sext", "neg", "abs", "lit", "lit64"):
            at = skip_blanks(text, at)
            if text.startswith(name, at) and (word := _WORD.match(text, at)) and word.groups() == (name, "("):
                at, closer = word.end(), ")"
            elif name == "neg" and text.startswith("-", at) and self._negates(text, at + 1, scope):
                at, closer = at + 1, ""
            elif name == "abs" and text.startswith("|", at):
                at, closer = at + 1, "|"
            else:
                continue
            closers = closer + closers
            wrappers.add(name)
        value, at = self._plain(text, skip_blanks(text, at), closers.startswith("|"), scope)
        for closer in closers:
            at = expect(closer, text, at)
        literal = 64 if "lit64" in wrappers else 32 * ("lit" in wrappers)
        return Value(start, value, "neg" in wrappers, "abs" in wrappers, "sext" in wrappers, literal), at

    def _negates(self, text: str, at: int, scope: Scope) -> bool:
        """Before a number, a minus belongs to the number."""
        at = skip_blanks(text, at)
        if text.startswith("-", at):
            raise StatementError("invalid syntax: write neg(-1) for --1", at - 1)
        return text.startswith(("|", "abs("), at) or self._register(text, at, scope) is not None

    def _plain(self, text: str, at: int, in_bars: bool, scope: Scope) -> tuple[Registers | int | float | Deferred, int]:
        if found := self._register(text, at, scope):
            return found
        if text.startswith("-", at) and _NUMBERED.match(text, at + 1) and self._register(text, at + 1, scope):
            raise StatementError("a register's minus goes outside the bars, as in -|v0|", at)
        if real := _REAL.match(text, at):
            return float("".join(real[0].split())), real.end()
        return _expression(text, at, scope, in_bars)

    def _register(self, text: str, at: int, scope: Scope) -> tuple[Registers, int] | None:
        word = _WORD.match(text, at)
        if word is None:
            listed = self._register_list(text, at, scope) if text.startswith("[", at) else None
            return (listed[0].value, listed[1]) if listed and isinstance(listed[0].value, Registers) else None
        name = word[1]
        if name in self._registers.named:
            return self._registers.named[name], word.end(1)
        if numbered := _NUMBERED.fullmatch(name):
            file, first, end = numbered[1], int(numbered[2]), word.end(1)
            last, half = first, numbered[3]
        elif word[2] == "[" and name in FILES:
            file, (first, end) = name, self._integer(text, word.end(), scope)
            end = skip_blanks(text, end)
            last, end = self._integer(text, end + 1, scope) if text.startswith(":", end) else (first, end)
            end = expect("]", text, end)
            half = text[end : end + 2] if text.startswith((".l", ".h"), end) else ""
            end += len(half)
        else:
            return None
        if last < first:
            raise StatementError("the first register index must not exceed the second", at)
        if (found := self._registers.numbered(FILES[file], first, last - first + 1)) is None:
            raise StatementError("register index is out of range", at)
        return found._replace(half=Half(half)) if half else found, end

    def _register_list(self, text: str, start: int, scope: Scope) -> tuple[Value, int] | None:
        members: list[Registers] = []
        at = start
        while not members or text.startswith(",", at):
            at = skip_blanks(text, at + 1)
            if not _WORD.match(text, at) or not (found := self._register(text, at, scope)):
                if members:
                    raise StatementError("expected a register", at)
                return None
            members.append(found[0])
            at = skip_blanks(text, found[1])
        first, count = members[0], len(members)
        names = self._registers
        is_vector = first.kind in VECTOR_KINDS
        whole = names.numbered(first.kind, first.code, count) if is_vector else names.scalar(first.code, count)
        in_order = all(one.width == 1 and one.code == first.code + index for index, one in enumerate(members))
        is_tuple = whole and in_order and whole.mask == sum(one.mask for one in members)
        value = first if count == 1 else whole if is_tuple else None
        return Value(start, value, members=tuple(members)), expect("]", text, at)
