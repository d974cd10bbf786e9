"""How a field that holds a number is written: as a plain number, or by names such as `vmcnt(0)`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Literal

from wavesmith.codec.constants import TYPES, fits, signed
from wavesmith.codec.tokens import Call, Value
from wavesmith.deferred import Symbol
from wavesmith.errors import StatementError, quoted
from wavesmith.isa import registers
from wavesmith.isa.layouts.schema import Layout


def in_range(value: object, lowest: int, highest: int, what: str) -> int:
    if not isinstance(value, int) or not lowest <= value <= highest:
        raise StatementError(f"{what} must be a number from {lowest} to {highest}")
    return value


def code_of(value: int | str, names: dict[int, str], highest: int, what: str) -> int:
    """An argument that is given by name or by number."""
    if isinstance(value, int):
        return in_range(value, 0, highest, what)
    for code, name in names.items():
        if name == value:
            return code
    raise StatementError(f"{quoted(value)} is no valid {what} here")


class Style:
    """A plain number. It is accepted in both readings, signed and unsigned, unless a subclass narrows that."""

    calls: tuple[str, ...] = ()  # the names before a parenthesis
    names: tuple[str, ...] = ()  # and those within
    words: Mapping[str, int] = {}  # those that stand alone
    lossy = False  # whether two values can have one text

    def __init__(self, layout: Layout, width: int) -> None:
        self.layout = layout
        self.width = width
        self.lowest, self.highest = -(1 << width - 1), (1 << width) - 1

    def show(self, value: int) -> str:
        return str(value)

    def is_lossy(self, value: int) -> bool:
        """Whether this value's text may stand for another."""
        return self.lossy

    def number(self, value: object, what: str = "the operand") -> int:
        return in_range(value, self.lowest, self.highest, what)

    def parse(self, calls: Sequence[Call]) -> int:
        raise StatementError("expected a number")

    def registers(self, value: int) -> int:
        return 0

    def encode(self, tokens: Sequence[Value | Call]) -> int:
        calls = [token for token in tokens if isinstance(token, Call)]
        if unknown := [call for call in calls if call.name not in self.calls]:
            raise StatementError(f"{unknown[0].name or 'a structure'} is not valid here", unknown[0].position)
        first = tokens[0]
        if isinstance(first, Call):
            return self.parse(calls)
        if isinstance(first.value, Symbol) and first.value.name in self.words:
            return self.words[first.value.name]
        if first.neg or first.abs or first.sext:
            raise StatementError("this operand takes no neg, abs or sext")
        return self.number(first.value)


def _plain(show: Callable[[int], str], sign: Literal["signed", "unsigned", "either"] = "either") -> type[Style]:
    class Plain(Style):
        def __init__(self, layout: Layout, width: int) -> None:
            super().__init__(layout, width)
            if sign == "unsigned":
                self.lowest = 0
            elif sign == "signed":
                self.highest >>= 1

        def show(self, value: int) -> str:
            return show(signed(value, self.width) if sign == "signed" else value)

    return Plain


def _constant(type_name: str) -> type[Style]:
    class Constant(Style):
        """A literal that is always there, as in v_fmaak_f32."""

        lossy = TYPES[type_name].bits == 16

        def number(self, value: object, what: str = "the operand") -> int:
            if not isinstance(value, int | float):
                raise StatementError("expected a number")
            if self.lossy:
                return TYPES[type_name].pattern(value) & 0xFFFF
            return TYPES[type_name].pattern(value) if isinstance(value, float) else super().number(value)

        def show(self, value: int) -> str:
            return hex(value & (1 << TYPES[type_name].bits) - 1)

    return Constant


class _Double(Style):
    """A 64-bit literal that is always there. A number of 32 bits is its high half."""

    lossy = True

    def show(self, value: int) -> str:
        return f"lit64({value:#x})" if value >> 32 == 0 or not value & 0xFFFFFFFF else hex(value)

    def encode(self, tokens: Sequence[Value | Call]) -> int:
        token = tokens[0]
        if isinstance(token, Call) or not isinstance(token.value, int | float) or token.neg or token.abs or token.sext:
            raise StatementError("expected a number")
        is_half = isinstance(token.value, int) and token.literal != 64 and fits(token.value, 32)
        return TYPES["f64"].pattern(token.value) << 32 * is_half


class _Word(Style):
    def show(self, value: int) -> str:
        code = TYPES["b32"].inline_code(signed(value, 32))
        return hex(value) if code is None else TYPES["b32"].show_inline(code)

    def number(self, value: object, what: str = "the operand") -> int:
        return TYPES["b32"].pattern(value) if isinstance(value, float) else super().number(value)


class _Counters(Style):
    lossy = True

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__(layout, width)
        self.calls = (*layout.counters, *(f"{name}_sat" for name in layout.counters))

    def is_lossy(self, value: int) -> bool:
        return bool(value & ~sum(field.mask for field in self.layout.counters.values()))

    def show(self, value: int) -> str:
        counters = self.layout.counters
        waiting = [name for name, field in counters.items() if value & field.mask != field.mask]
        return " ".join(f"{name}({counters[name].get(value)})" for name in waiting or counters)

    def parse(self, calls: Sequence[Call]) -> int:
        value = sum(field.mask for field in self.layout.counters.values())
        for call in calls:
            name, arguments = call.name, call.arguments
            field = self.layout.counters[name.removesuffix("_sat")]
            count, most = arguments[0] if len(arguments) == 1 else None, field.get(-1)
            if name.endswith("_sat") and isinstance(count, int) and not 0 <= count <= most:
                count = most
            value = value & ~field.mask | field.put(in_range(count, 0, most, name))
        return value


def _only(calls: Sequence[Call], *counts: int) -> tuple[int | str, ...]:
    if len(calls) > 1 or len(calls[0].arguments) not in counts:
        raise StatementError(f"expected one {calls[0].name}() with {' or '.join(map(str, counts))} arguments")
    return calls[0].arguments


class _HardwareRegister(Style):
    calls = ("hwreg", "")

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__(layout, width)
        # The names from before gfx12 lack the WAVE_, and are still taken.
        self._codes = {
            spelt: code
            for code, name in layout.hardware_registers.items()
            for spelt in (name, name.replace("_WAVE_", "_"))
        }
        self._codes |= layout.older_hardware_registers
        self.lowest, self.names = 0, tuple(self._codes)

    def show(self, value: int) -> str:
        name = self.layout.hardware_registers.get(value & 63, value & 63)
        offset, size = value >> 6 & 31, (value >> 11) + 1
        return f"hwreg({name})" if (offset, size) == (0, 32) else f"hwreg({name}, {offset}, {size})"

    def parse(self, calls: Sequence[Call]) -> int:
        if calls[0].name:
            register, offset, size = (*_only(calls, 1, 3), 0, 32)[:3]
        else:
            pairs = _only(calls, 0, 2, 4, 6)
            given = dict(zip(pairs[::2], pairs[1::2], strict=True))
            register, offset, size = given.pop("id", 0), given.pop("offset", 0), given.pop("size", 32)
            if given:
                raise StatementError("the fields of a hardware register are id, offset and size")
        code = code_of(self._codes.get(str(register), register), {}, 63, "hardware register")
        return code | in_range(offset, 0, 31, "the bit offset") << 6 | in_range(size, 1, 32, "the size") - 1 << 11

    def registers(self, value: int) -> int:
        return registers.span("hwreg", value & 63)


class _Message(Style):
    calls = ("sendmsg",)
    lossy = True

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__(layout, width)
        operations = (name for names in layout.message_operations.values() for name in names.values())
        self.lowest, self.names = 0, (*layout.messages.values(), *operations)

    def _named(self, message: int, operation: int, stream: int) -> list[str] | None:
        """The arguments by name, if they make sense together."""
        operations = self.layout.message_operations.get(message)
        if message not in self.layout.messages or (operation not in operations if operations else operation):
            return None
        words = [self.layout.messages[message], *([operations[operation]] if operations else [])]
        if words[-1].startswith("GS_OP") and operation:
            return [*words, str(stream)]
        return None if stream else words

    def show(self, value: int) -> str:
        has_operations = bool(self.layout.message_operations)
        parts = (value & 15, value >> 4 & 7, value >> 8 & 3) if has_operations else (value & 0xFF, 0, 0)
        if named := self._named(*parts):
            return f"sendmsg({', '.join(named)})"
        return str(value) if value & ~(0x37F if has_operations else 0xFF) else f"sendmsg({', '.join(map(str, parts))})"

    def parse(self, calls: Sequence[Call]) -> int:
        arguments = _only(calls, 1, 2, 3)
        first, second, third = (*arguments, 0, 0)[:3]
        message = code_of(first, dict(self.layout.messages), 15 if self.layout.message_operations else 255, "message")
        operation = code_of(second, dict(self.layout.message_operations.get(message, {})), 7, "operation")
        stream = in_range(third, 0, 3, "the stream")
        if isinstance(first, str):
            named = self._named(message, operation, stream)
            if not named or not min(len(named), 2) <= len(arguments) <= len(named):
                raise StatementError(f"these are not the arguments of {first}")
        return message | operation << 4 | stream << 8


class _IndexMode(Style):
    calls = ("gpr_idx",)
    names = ("SRC0", "SRC1", "SRC2", "DST")

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__(layout, width)
        self.lowest, self.highest, self.lossy = 0, 15, True

    def is_lossy(self, value: int) -> bool:
        return value > self.highest

    def show(self, value: int) -> str:
        chosen = (name for index, name in enumerate(self.names) if value >> index & 1)
        return hex(value) if value > 15 else f"gpr_idx({','.join(chosen)})"

    def parse(self, calls: Sequence[Call]) -> int:
        modes = _only(calls, 0, 1, 2, 3, 4)
        if len(set(modes) & set(self.names)) != len(modes):
            raise StatementError(f"expected each of {', '.join(self.names)} at most once")
        return sum(1 << index for index, name in enumerate(self.names) if name in modes)


STYLES: dict[str, type[Style]] = {
    "small": _plain(lambda value: str(value) if value <= 64 else hex(value)),
    "decimal": Style,
    "branch": Style,
    "unsigned": _plain(str, "unsigned"),
    "signed": _plain(str, "signed"),
    "unless_zero": _plain(lambda value: str(value or ""), "unsigned"),
    "any_hex": _plain(hex),
    "hex": _plain(hex, "unsigned"),
    "signed_hex": _plain(hex, "signed"),
    "truth_table": _plain(lambda value: str(value) if value <= 10 else hex(value), "unsigned"),
    "word": _Word,
    "k32": _constant("f32"),
    "k16": _constant("f16"),
    "k64": _Double,
    "counters": _Counters,
    "hwreg": _HardwareRegister,
    "message": _Message,
    "index_mode": _IndexMode,
}
