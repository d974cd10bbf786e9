"""Macros: their parameters, the arguments of a use, and the text that it expands to."""

from __future__ import annotations

import re
from typing import NamedTuple

from wavesmith.errors import StatementError, quoted
from wavesmith.expressions import NAME, skip_blanks
from wavesmith.regexes import regex
from wavesmith.source.cursor import Cursor
from wavesmith.source.text import SourceFile

_KEYWORD = regex(rf"({NAME})[ \t]*=(?!=)[ \t]*")
_SIMPLE = regex(r"[\w.$\[\]:+*@-]*[\w\]](?=,|\Z)")
_TOKEN = regex(r'"(?:[^"\\]|\\.)*"|[\w.$@]+|[ \t]+|.')
_OPERATORS = frozenset("+-~/*=|^&!<>.")
_ANGLED = regex(r"<((?:[^>!]|!.)*)>")
_ESCAPE = r"\\(\(\)|[@+]|[\w.$]+)"
_REFERENCE, _ALTERNATE_REFERENCE = regex(_ESCAPE), regex(rf"{_ESCAPE}(&?)|([\w.$]+)(&?)")


class Parameter(NamedTuple):
    name: str
    default: str = ""
    is_required: bool = False
    takes_rest: bool = False  # of the line, as `vararg` asks


class Body:
    """The lines of a macro or a repetition."""

    def __init__(self, file: SourceFile, first: int, statements: list[str], parameters: list[Parameter]) -> None:
        self.file, self.first, self.statements, self.parameters = file, first, statements, parameters
        self.uses = 0
        self.templates: dict[tuple[bool, bool], Template] = {}  # by the last two arguments of `Template`


class Template:
    """A body as text for `str.format` with the arguments, then `\\@`, then `\\+`."""

    def __init__(self, body: Body, alternate: bool, counts_macros: bool) -> None:
        numbers = {name: number for number, (name, *_) in enumerate(body.parameters)}
        count = len(numbers)
        numbers |= {"@": count, "+": count + 1} if counts_macros else {"+": count + 1}
        self.fields: list[int] = []  # which of the values each takes

        def field(found: re.Match[str]) -> str:
            name = found[1] or found[3]
            if name not in numbers:
                return "" if name == "()" else found[0]
            self.fields.append(numbers[name])
            return f"{{{numbers[name]}}}"

        text = "\n".join(body.statements).replace("{", "{{").replace("}", "}}")
        self.text = (_ALTERNATE_REFERENCE if alternate else _REFERENCE).sub(field, text)
        self.has_counter = max(self.fields, default=-1) >= count


def read_parameters(cursor: Cursor) -> list[Parameter]:
    parameters: list[Parameter] = []
    while cursor.takes(",") or not cursor.is_done:
        if parameters and parameters[-1].takes_rest:
            raise cursor.fail("a vararg parameter must be the last one")
        name = cursor.name()
        qualifier = cursor.name() if cursor.takes(":") else ""
        if qualifier not in ("", "req", "vararg"):
            raise cursor.fail(f"{quoted(qualifier)} is no qualifier; there are req and vararg")
        if any(name == one.name for one in parameters):
            raise cursor.fail(f"the macro has two parameters named {quoted(name)}")
        default = read_argument(cursor, False) if cursor.takes("=") else ""
        parameters.append(Parameter(name, default, qualifier == "req", qualifier == "vararg"))
    return parameters


def read_argument(cursor: Cursor, alternate: bool) -> str:
    """It ends at a comma or a blank, but blanks around an operator or within parentheses do not count."""
    text = cursor.text
    at = cursor.at = skip_blanks(text, cursor.at)
    if simple := _SIMPLE.match(text, at):
        cursor.at = simple.end()
        return simple[0]
    if alternate and cursor.takes("%"):
        return str(cursor.number())
    if alternate and (angled := _ANGLED.match(text, at)):
        cursor.at = angled.end()
        return re.sub(r"!(.)", r"\1", angled[1])
    parts: list[str] = []
    depth = 0
    for found in _TOKEN.finditer(text, at):
        token = found[0]
        if not depth and token == ",":
            break
        at = found.end()
        if not depth and token[0] in " \t":
            following = _TOKEN.match(text, at)
            if (parts and parts[-1] in _OPERATORS) or (following and following[0] in _OPERATORS):
                continue
            break
        depth += (token == "(") - (token == ")" and depth > 0)
        parts.append(token)
    if depth:
        raise cursor.fail("unbalanced parentheses in a macro argument")
    cursor.at = at
    return "".join([part[1:-1] if len(part) > 1 and part[0] == '"' else part for part in parts])


def read_arguments(cursor: Cursor, name: str, parameters: list[Parameter], alternate: bool) -> list[str]:
    values = [""] * len(parameters)
    position, saw_keyword = 0, False
    while not cursor.is_done:
        cursor.at = skip_blanks(cursor.text, cursor.at)
        index = position
        if keyword := _KEYWORD.match(cursor.text, cursor.at):
            index = next((at for at, one in enumerate(parameters) if one.name == keyword[1]), -1)
            if index < 0:
                raise cursor.fail(f"the macro {quoted(name)} has no parameter {quoted(keyword[1])}")
            cursor.at, saw_keyword = keyword.end(), True
        elif saw_keyword:
            raise cursor.fail("an argument without a name cannot follow one that has a name")
        elif position >= len(parameters):
            raise cursor.fail(f"too many arguments: the macro {quoted(name)} takes {len(parameters)}")
        values[index] = cursor.rest() if parameters[index].takes_rest else read_argument(cursor, alternate)
        cursor.takes(",")
        position += 1
    for value, parameter in zip(values, parameters, strict=True):
        if not value and parameter.is_required:
            raise StatementError(f"the macro {quoted(name)} needs a value for {quoted(parameter.name)}")
    return [value or parameter.default for value, parameter in zip(values, parameters, strict=True)]
