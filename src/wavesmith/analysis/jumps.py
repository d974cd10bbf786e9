"""Where a jump or call through a register goes, when the code just before it works that out from the PC."""

from __future__ import annotations

from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.program import Program

_WORD = 0xFFFFFFFF
_LONGEST_IDIOM = 32  # instructions from s_getpc to the jump; the bound keeps the search linear


def lowest(registers: int) -> int:
    return registers & -registers


def computed_address(program: Program, first: int, jump: int) -> int | None:
    """The destination of the instruction at `jump`, given that the code from `first` on runs straight to it.

    Only the low word is followed, since no program is long enough for two instructions to share one.
    """
    instructions, addresses = program.instructions, program.addresses
    values: dict[int, int] = {}  # by register
    anchor = None
    for position in range(max(first, jump - _LONGEST_IDIOM), jump):
        instruction = instructions[position]
        if instruction.traits & traits.GET_PC:
            anchor = addresses[position] + instruction.size
        value = anchor if instruction.traits & traits.GET_PC else _result(instruction, values)
        values = {register: known for register, known in values.items() if not register & instruction.writes}
        if value is not None:
            values[lowest(instruction.registers("sdst"))] = value & _WORD
    low_word = values.get(lowest(instructions[jump].registers("src0")))
    if anchor is None or low_word is None:
        return None
    address = anchor & ~_WORD | low_word
    # An offset that the linker has yet to fill in points back into the idiom itself.
    return None if anchor <= address <= addresses[jump] else address


def _result(instruction: Instruction, values: dict[int, int]) -> int | None:
    if not instruction.traits & (traits.ADD | traits.SUBTRACT):
        return None
    left, right = (
        values.get(operand.registers) if operand.registers else operand.value for operand in instruction.operands[1:]
    )
    if left is None or right is None:
        return None
    return left + right if instruction.traits & traits.ADD else left - right
