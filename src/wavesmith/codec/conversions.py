"""Picks the instruction for a portable conversion such as `cvt.f32.fp8 v0, v2, 1`."""

import re

from wavesmith.deferred import Scope
from wavesmith.errors import StatementError, quoted, suggestion
from wavesmith.expressions import absolute, parse_expression
from wavesmith.isa.conversions import CONVERSIONS, conversions_of
from wavesmith.isa.processors import PROCESSORS, listed
from wavesmith.isa.targets import Target


def parts_of(statement: str) -> tuple[str, str, str]:
    """Its name, its operands but the last, and its selector."""
    name, rest = [*statement.split(None, 1), ""][:2]
    found = re.fullmatch(r"(.*),(.*)" if "," in rest else r"(.*)\s(.*)", rest)
    return name.lower(), found[1].strip() if found else "", found[2].strip() if found else ""


def form_of(statement: str, target: Target, scope: Scope) -> str:
    """The instruction, with {} for its operands."""
    name, _, selector = parts_of(statement)
    if (row := conversions_of(target.processor).get(name)) is None:
        if others := [one for one in PROCESSORS if name in conversions_of(one)]:
            raise StatementError(f"{target.name} lacks the conversion {name}, which is on {listed(others)}")
        raise StatementError(f"unknown conversion {quoted(name)}{suggestion(name, {one.name for one in CONVERSIONS})}")
    try:
        value, end = parse_expression(selector, 0, scope)
        number = value if isinstance(value, int) else absolute(value, target, 0)
    except StatementError:
        number = end = -1
    if not 0 <= number < len(row.forms) or end < len(selector):
        cause = f"{name} ends with a selector, which is a number from 0 to {len(row.forms) - 1}"
        raise StatementError(cause, len(statement) - len(selector))
    return row.forms[number]
