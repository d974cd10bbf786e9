"""Which operation each opcode is, and on what. Written from the manuals, one module for each family."""

from __future__ import annotations

import re

from tools.isa_tables.operations import control, conversions, floats, integers, lanes, matrix, memory
from tools.isa_tables.operations.patterns import look_up
from tools.isa_tables.operations.scalar import SCALAR
from wavesmith.isa.opcodes import Row
from wavesmith.isa.operations import Gap

_FOREIGN = {"image", "export", "lds_direct"}


def operation_of(row: Row, name: str, traits: list[str]) -> str:
    if _FOREIGN & set(traits) or name.startswith("v_interp_"):
        return Gap.FOREIGN.value
    if "dual" in traits:
        return _dual(row)
    if "valu" in traits:
        found = control.operation_of(name) or matrix.operation_of(name) or _vector(name)
    elif "salu" in traits:
        found = control.operation_of(name) or lanes.operation_of(name) or _numeric(name) or look_up(SCALAR, name)
    else:
        found = lanes.operation_of(name) or memory.operation_of(name) or control.operation_of(name)
    return found or Gap.UNDEFINED.value


def _numeric(name: str) -> str | None:
    return conversions.operation_of(name) or floats.operation_of(name)


def _vector(name: str) -> str | None:
    return lanes.operation_of(name) or _numeric(name) or integers.operation_of(name)


def _dual(row: Row) -> str:
    """Each half is the plain opcode of its name. The operands of the second end in `_y`."""
    halves = [_vector(half.replace("_dual", "")) for half in row.mnemonic.split("::")]
    if halves[0] is None or halves[1] is None:
        return Gap.UNDEFINED.value
    both = halves[0] + " :: " + re.sub(r"\b(src\d|vdst)\b", r"\1_y", halves[1])
    # The short encoding selects by VCC, and has no operand for it.
    return re.sub(r"(src2(?:_y)?):mask", lambda found: found[0] if f"{found[1]}." in row.operands else "vcc:mask", both)
