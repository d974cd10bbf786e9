"""The mode that s_set_vgpr_msb sets, and the registers that instructions use under it."""

from wavesmith.analysis.graph import Graph
from wavesmith.analysis.hardware_registers import MODE, Write, write_to
from wavesmith.analysis.modes import Modes
from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.isa.features import Feature
from wavesmith.program import Program

BANKS_IN_MODE = 12  # the lowest of their eight bits in the MODE register, where the field of dst comes first


def write_to_banks(instruction: Instruction) -> Write | None:
    """Its write to MODE, if that reaches the banks. They are then the bits of its value from `BANKS_IN_MODE` on."""
    write, target = write_to(MODE, instruction), instruction.opcode.target
    if write is None or (target and target.has(Feature.SETREG_REPLACES_BANKS)):
        return write
    named = ((1 << write.size) - 1) << write.offset & as_mode_bits(0xFF)
    if not named:
        return None
    is_known = write.value is not None and named == as_mode_bits(0xFF)
    return Write(0, write.offset + write.size, (write.value or 0) << write.offset if is_known else None)


def mode_after(instruction: Instruction) -> int | None:
    """The mode that it sets, if that is known."""
    if instruction.traits & traits.SET_BANKS:
        return instruction.immediate & 0xFF
    if (write := write_to_banks(instruction)) is None or write.value is None:
        return None
    bits = write.value >> BANKS_IN_MODE & 0xFF
    return bits >> 2 | (bits & 3) << 6


def as_mode_bits(mode: int) -> int:
    return (mode << 2 & 0xFF | mode >> 6) << BANKS_IN_MODE


def bank_modes(graph: Graph) -> Modes:
    instructions = graph.program.instructions
    positions = graph.positions_with(traits.SET_BANKS | traits.SETREG)
    changes = {at: mode for at in positions if (mode := mode_after(instructions[at])) is not None}
    return Modes(graph, changes, _bits_used)


def _bits_used(instruction: Instruction) -> int:
    return 0xFF if instruction.traits & (traits.CALL | traits.INDIRECT) else instruction.mode_mask


def describe_mode(mode: int) -> str:
    return f"dst={mode >> 6} src0={mode & 3} src1={mode >> 2 & 3} src2={mode >> 4 & 3}"


def switch(old: int, new: int) -> str:
    """A trap handler takes the old mode from the high byte. The comment is the one that LLVM writes."""
    operand = old << 8 | new
    return f"s_set_vgpr_msb {operand if operand <= 64 else hex(operand)} ; msbs: {describe_mode(new)}"


def with_banks(graph: Graph) -> Program:
    """The program with its real registers. Where paths disagree, which is a finding, the highest mode is taken."""
    program = graph.program
    instructions = list(program.instructions)
    for start, end, modes in bank_modes(graph).runs():
        if mode := max(modes):
            instructions[start:end] = [one.in_mode(mode) for one in instructions[start:end]]
    for address, instruction in program.unlowered.items():
        if (position := graph.position_at(address)) is not None:
            instructions[position] = instruction
    return program._replace(instructions=instructions)
