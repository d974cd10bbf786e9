"""llvm-mc's expression language: signed 64-bit integers, GNU operator precedence, and true as -1.

What is constant is folded while it is parsed. The rest becomes a `Deferred`, which `evaluate` works out once
its symbols have values.
"""

from __future__ import annotations

import operator
import re
import struct
from collections.abc import Callable

from wavesmith.deferred import Address, Deferred, Linked, Operation, Scope, Symbol
from wavesmith.errors import StatementError, quoted
from wavesmith.isa.descriptor import extra_sgprs
from wavesmith.isa.features import Feature
from wavesmith.isa.targets import Target
from wavesmith.regexes import regex

MAX_NESTING = 128
NAME = r"[A-Za-z_.$][A-Za-z0-9_.$?]*"
_MASK = (1 << 64) - 1


def _quotient(left: int, right: int) -> int:
    size = abs(left) // abs(right)
    return size if (left < 0) == (right < 0) else -size


def _align_to(value: int, alignment: int) -> int:
    return -(-(value & _MASK) // (alignment & _MASK)) * alignment


def _or(*values: int) -> int:
    bits = 0
    for value in values:
        bits |= value
    return bits


def _occupancy(most: int, granule: int, vgpr_pool: int, generation: int, waves: int, sgprs: int, vgprs: int) -> int:
    if sgprs:
        # The generation is LLVM's own numbering, in which gfx8 is 7 and gfx10 is 9.
        steps = (80, 88, 100) if generation >= 7 else (48, 56, 64, 72, 80)
        waves = min(waves, most if generation >= 9 else 10 - sum(sgprs > step for step in steps))
    if vgprs:
        waves = min(waves, most, max(vgpr_pool // _align_to(vgprs, granule), 1))
    return waves


def _total_vgprs(target: Target, agprs: int, vgprs: int) -> int:
    if agprs and target.has(Feature.UNIFIED_VECTOR_FILE):
        return _align_to(vgprs, 4) + agprs
    return max(agprs, vgprs)


def _prefetch_lines(target: Target, size: int) -> int:
    return min(-(-size // 128), 255 if target.has(Feature.LONG_PREFETCH) else 63)


_LOOSEST_FIRST = ("||", "&&", "== != <> < <= > >=", "+ -", "| ! ^ &", "* / % << >>")
_PRECEDENCE = {sign: rank for rank, signs in enumerate(_LOOSEST_FIRST, 1) for sign in signs.split()}
_RELATIVE = ("-", "==", "!=", "<>", "<", "<=", ">", ">=")  # of two places in one section, wherever that is loaded
OPERATIONS: dict[str, Callable[..., int]] = {
    "||": lambda left, right: int(bool(left or right)),
    "&&": lambda left, right: int(bool(left and right)),
    "==": lambda left, right: -(left == right),
    "!=": lambda left, right: -(left != right),
    "<>": lambda left, right: -(left != right),
    "<": lambda left, right: -(left < right),
    "<=": lambda left, right: -(left <= right),
    ">": lambda left, right: -(left > right),
    ">=": lambda left, right: -(left >= right),
    "+": operator.add,
    "-": operator.sub,
    "|": operator.or_,
    "!": lambda left, right: left | ~right,
    "^": operator.xor,
    "&": operator.and_,
    "*": operator.mul,
    "/": _quotient,
    "%": lambda left, right: left - _quotient(left, right) * right,
    "<<": lambda left, right: left << (right & 63),
    ">>": lambda left, right: (left & _MASK) >> (right & 63),
    "unary -": operator.neg,
    "unary +": operator.pos,
    "unary ~": operator.invert,
    "unary !": lambda value: int(not value),
    "max": lambda *values: max(values),
    "or": _or,
    "alignto": _align_to,
    "occupancy": _occupancy,
}
# The parser knows no target, so these stay deferred until `evaluate`.
_TARGET_FUNCTIONS: dict[str, Callable[..., int]] = {
    "totalnumvgprs": _total_vgprs,
    "extrasgprs": extra_sgprs,
    "instprefsize": _prefetch_lines,
}
_ARGUMENT_COUNTS = {
    "max": None,
    "or": None,
    "alignto": 2,
    "totalnumvgprs": 2,
    "extrasgprs": 3,
    "occupancy": 7,
    "instprefsize": 1,
}
_SPECIFIERS = frozenset(
    ("gotpcrel", "gotpcrel32@lo", "gotpcrel32@hi", "rel32@lo", "rel32@hi", "rel64", "abs32@lo", "abs32@hi", "abs64")
)
_CHARACTER_ESCAPES = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}

_TERM = regex(
    r"[ \t]*(?:(?P<real>(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)(?![A-Za-z_0-9])"
    rf'|(?P<number>[0-9][0-9A-Za-z_]*)|(?P<name>{NAME}|"[^"]+")|(?P<character>\'\\?.\')|(?P<sign>.?))',
    re.DOTALL,
)
# Most terms are a short decimal number, or a name that is no function and has no specifier.
_PLAIN_TERM = regex(r"[ \t]*(0|[1-9][0-9]{0,15}|[A-Za-z_][A-Za-z0-9_]*)(?![\w.$?@]|[ \t]*\()")
_OPERATOR = regex(r"[ \t]*(\|\||&&|[=!<>]=|<[<>]|>>|[-+|!^&*/%<>])")


def parse_expression(text: str, start: int, scope: Scope) -> tuple[int | Deferred, int]:
    """The expression at `start`, and the index just past it."""
    return _expression(text, start, scope, 0)


def parse_primary(text: str, start: int, scope: Scope) -> tuple[int | Deferred, int]:
    """One term with its unary operators, and the index just past it."""
    return _term(text, start, scope, 0)


def _expression(text: str, at: int, scope: Scope, depth: int) -> tuple[int | Deferred, int]:
    value, at = _term(text, at, scope, depth)
    waiting: list[tuple[int | Deferred, str, int]] = []  # left sides with their operators, tightest last
    while True:
        found = _OPERATOR.match(text, at) if at < len(text) and text[at] not in "]:,)" else None
        rank = _PRECEDENCE[found[1]] if found else 0
        while waiting and _PRECEDENCE[waiting[-1][1]] >= rank:
            left, sign, position = waiting.pop()
            value = _apply(sign, (left, value), position)
        if not found:
            return value, at
        waiting.append((value, found[1], found.start(1)))
        value, at = _term(text, found.end(), scope, depth)


def _term(text: str, at: int, scope: Scope, depth: int) -> tuple[int | Deferred, int]:
    if depth <= MAX_NESTING and (plain := _PLAIN_TERM.match(text, at)):
        token = plain[1]
        return int(token) if token.isdigit() else scope.lookup(token), plain.end()
    found = _TERM.match(text, at)
    assert found and found.lastgroup  # the last alternative matches anything
    kind, end = found.lastgroup, found.end()
    token, at = found[kind], found.start(kind)
    if depth > MAX_NESTING:
        raise StatementError(f"the expression is nested more than {MAX_NESTING} deep", at)
    if kind == "number":
        return _number(token, at, scope), end
    if kind == "name":
        if token in _ARGUMENT_COUNTS and text.startswith("(", after := skip_blanks(text, end)):
            return _call(token, text, after, scope, depth + 1)
        value = scope.lookup(token.strip('"'))
        return _specified(value, text, end) if text.startswith("@", end) else (value, end)
    if kind == "real":
        return struct.unpack("<q", struct.pack("<d", float(token)))[0], end
    if kind == "character":
        return ord(_CHARACTER_ESCAPES.get(token[2], token[2]) if len(token) == 4 else token[1]), end
    if token in ("(", "["):
        value, end = _expression(text, end, scope, depth + 1)
        return value, expect(")" if token == "(" else "]", text, end)
    if token in ("-", "+", "~", "!"):
        value, end = _term(text, end, scope, depth + 1)
        return _apply("unary " + token, (value,), at), end
    raise StatementError(f"expected an expression, found {quoted(token)}" if token else "expected an expression", at)


def _number(token: str, at: int, scope: Scope) -> int | Deferred:
    if token[-1] in "bf" and token[:-1].isdigit():
        return scope.lookup(token)
    digits = token.lower().removesuffix("l").removesuffix("l").removesuffix("u")
    base = 10 if digits[0] != "0" else {"x": 16, "b": 2}.get(digits[1:2], 8)
    try:
        value = int(digits, base)
    except ValueError:
        value = None
    if value is None or "_" in digits or "o" in digits:  # Python's spellings, which llvm-mc lacks
        kind = {2: "binary", 8: "octal", 10: "decimal", 16: "hexadecimal"}[base]
        raise StatementError(f"invalid {kind} number {quoted(token)}", at)
    if value > _MASK:
        raise StatementError("the number does not fit in 64 bits", at)
    return wrapped(value)


def _call(name: str, text: str, start: int, scope: Scope, depth: int) -> tuple[int | Deferred, int]:
    arguments: list[int | Deferred] = []
    at = start
    while not arguments or text.startswith(",", at):
        value, at = _expression(text, at + 1, scope, depth)
        arguments.append(value)
        at = skip_blanks(text, at)
    end = expect(")", text, at)
    if _ARGUMENT_COUNTS[name] not in (None, len(arguments)):
        raise StatementError(f"{name} takes {_ARGUMENT_COUNTS[name]} arguments", start)
    if name in _TARGET_FUNCTIONS:
        return Operation(name, tuple(arguments)), end
    return _apply(name, tuple(arguments), start), end


def _specified(value: int | Deferred, text: str, at: int) -> tuple[Deferred, int]:
    found = re.compile(r"[@\w]+").match(text, at)
    if not found or (specifier := found[0][1:].lower()) not in _SPECIFIERS:
        raise StatementError(f"invalid relocation specifier; the known ones are {', '.join(sorted(_SPECIFIERS))}", at)
    return Linked(value, specifier), found.end()


def skip_blanks(text: str, at: int) -> int:
    while at < len(text) and text[at] in " \t":
        at += 1
    return at


def expect(sign: str, text: str, at: int) -> int:
    """The index past `sign`, which must come next."""
    at = skip_blanks(text, at)
    if not text.startswith(sign, at):
        raise StatementError(f"expected '{sign}'", at)
    return at + len(sign)


def wrapped(value: int) -> int:
    """To 64 bits, with a sign."""
    return value if -(1 << 60) < value < 1 << 60 else (value + (1 << 63) & _MASK) - (1 << 63)


def _apply(name: str, arguments: tuple[int | Deferred, ...], position: int) -> int | Deferred:
    for argument in arguments:
        if isinstance(argument, Deferred):
            return Operation(name, arguments)
    try:
        return wrapped(OPERATIONS[name](*arguments))
    except ZeroDivisionError:
        raise StatementError("division by zero", position) from None


def evaluate(value: int | Deferred, target: Target) -> int | Deferred:
    """What `value` comes to by now: an `int`, an `Address`, a `Linked`, or the undefined `Symbol` that it waits for.

    Symbols can chain to any length and share their parts, so this keeps its own stack and remembers each outcome.
    """
    stack, entered = [value], set()
    while stack:
        node = stack[-1]
        if not isinstance(node, Symbol | Operation) or _outcome(node) is not None:
            stack.pop()
            continue
        parts = node.arguments if isinstance(node, Operation) else () if node.value is None else (node.value,)
        outcomes = [outcome for part in parts if (outcome := _outcome(part)) is not None]
        if len(outcomes) == len(parts):
            node.outcome = _combine(node.name, outcomes, target) if isinstance(node, Operation) else outcomes[0]
        elif node in entered:
            name = next(one.name for one in reversed(stack) if isinstance(one, Symbol) and one in entered)
            raise StatementError(f"{quoted(name)} is defined in terms of itself")
        else:
            entered.add(node)
            stack += parts
    result = _outcome(value)
    assert result is not None
    return result


def constant(value: int | Deferred, target: Target) -> int | None:
    """The number that `value` comes to by now, if it does."""
    outcome = value if isinstance(value, int) else evaluate(value, target)
    if isinstance(outcome, Address) and outcome.section is None:
        return outcome.offset
    return outcome if isinstance(outcome, int) else None


def absolute(value: int | Deferred, target: Target, position: int = 0) -> int:
    """The number that an expression must come to here and now."""
    if (number := constant(value, target)) is not None:
        return number
    outcome = evaluate(value, target)
    why = f"{quoted(outcome.name)} is not defined here" if isinstance(outcome, Symbol) else "this is an address"
    raise StatementError(f"expected an absolute expression, but {why}", position)


def _outcome(value: int | Deferred) -> int | Deferred | None:
    """None where it has not been worked out, or waited for a symbol that is defined now."""
    if not isinstance(value, Symbol | Operation) or (isinstance(value, Symbol) and value.value is None):
        return value
    outcome = value.outcome
    return None if isinstance(outcome, Symbol) and outcome.value is not None else outcome


def _combine(name: str, values: list[int | Deferred], target: Target) -> int | Deferred:
    numbers: list[int] = []
    sections: list[object | None] = []
    for value in values:
        if isinstance(value, Address):
            numbers.append(value.offset)
            sections.append(value.section)
        elif isinstance(value, int):
            numbers.append(value)
            sections.append(None)
        else:
            return value
    section = None
    if placed := [one for one in sections if one is not None]:
        if len(placed) == 1 and (name in ("+", "unary +") or (name == "-" and sections[1] is None)):
            section = placed[0]
        elif name not in _RELATIVE or sections[0] is not sections[1]:
            return Linked(Operation(name, tuple(values)))
    result = _TARGET_FUNCTIONS[name](target, *numbers) if name in _TARGET_FUNCTIONS else _apply(name, (*numbers,), 0)
    assert isinstance(result, int)
    return Address(section, result) if any(isinstance(value, Address) for value in values) else result
