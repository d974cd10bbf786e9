"""MODE and the other hardware registers, the clocks, and the messages that have an answer."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

import numpy as np

from wavesmith.analysis.banks import BANKS_IN_MODE, as_mode_bits, mode_after
from wavesmith.analysis.hardware_registers import MODE, register_of
from wavesmith.codec import Instruction
from wavesmith.isa import registers
from wavesmith.isa.features import Feature
from wavesmith.isa.layouts import layout_of
from wavesmith.isa.layouts.schema import Layout
from wavesmith.isa.operations import Operation
from wavesmith.machine.memory.regions import PRIVATE_APERTURE, SHARED_APERTURE, Offsets
from wavesmith.machine.start import EXEC_LO
from wavesmith.machine.steps.operands import SCC, number_in, write_number
from wavesmith.machine.steps.step import Onward, Planner, Step, UnrunnableError
from wavesmith.machine.waves import Waves

INDEX_MODE, VSKIP = 1 << 27, 1 << 28  # in MODE, with Feature.INDEX_MODE
_BANKS: Final = 0xFF << BANKS_IN_MODE
_VCC_LO, _SCRATCH_LO = (registers.lowest(one) for one in (registers.VCC, registers.FLAT_SCRATCH))
_CHIPLETS: Final = 8
_Value = Callable[[Waves], Offsets | int]


def set_mode(waves: Waves, mask: int, bits: Offsets | int) -> Onward:
    waves.batch.modes[waves.rows] = np.ravel(waves.mode & ~mask | bits & mask)
    return Onward.REGROUP


def _clock(waves: Waves) -> Offsets:
    """Every clock counts the wave's own instructions."""
    return np.asarray(waves.batch.counts[waves.rows][:, None] + waves.steps)


def _workgroup(waves: Waves) -> Offsets:
    return np.asarray(waves.batch.workgroups.start + waves.batch.group_of[waves.rows][:, None])


def _wave_number(waves: Waves) -> Offsets:
    return waves.numbers[:, None] % waves.launch.shape.waves


def _place(waves: Waves, simd: int, unit: int) -> Offsets:
    """A workgroup's waves are dealt out to four SIMDs, and workgroups to 16 units. The arguments are bit positions."""
    wave = _wave_number(waves)
    return wave // 4 | wave % 4 << simd | _workgroup(waves) % 16 << unit


def _status(waves: Waves) -> Offsets:
    no_exec, no_vcc = (~waves.lanes_of(mask).any(1, keepdims=True) for mask in (EXEC_LO, _VCC_LO))
    has_scc = "STATE_PRIV" not in _names(waves.instruction).values()
    return np.asarray(waves.read(SCC).astype(np.int64) * has_scc | no_exec << 9 | no_vcc << 10)


def _cluster(waves: Waves) -> Offsets | int:
    """Compiled code reads this to learn whether the ids in the trap registers count clusters."""
    size = waves.launch.shape.cluster_size
    return size and _workgroup(waves) // size % 15 + 1 << 6


_EXACT: Final[dict[str, _Value]] = {
    "MODE": lambda waves: waves.mode | as_mode_bits(waves.banks),
    "SH_MEM_BASES": lambda _: SHARED_APERTURE >> 48 << 16 | PRIVATE_APERTURE >> 48,
    "IB_STS2": _cluster,
}
# On a GPU these depend on the time, or on where the wave runs.
_INVENTED: Final[dict[str, _Value]] = {
    "STATUS": _status,
    "STATE_PRIV": lambda waves: waves.read(SCC).astype(np.int64) << 9,
    "HW_ID": lambda waves: _place(waves, 4, 8),
    "HW_ID1": lambda waves: _place(waves, 8, 10),
    "HW_ID2": lambda _: 0,
    "XCC_ID": lambda waves: _workgroup(waves) % _CHIPLETS,
    "IB_STS": lambda _: 0,  # no access is ever in flight
    "SHADER_CYCLES": lambda waves: _clock(waves) % 2**20,
    "SHADER_CYCLES_LO": _clock,
    "SHADER_CYCLES_HI": lambda waves: _clock(waves) >> 32,
}
_SCRATCH: Final = {"FLAT_SCR_LO": 0, "FLAT_SCR_HI": 1, "SCRATCH_BASE_LO": 0, "SCRATCH_BASE_HI": 1}
# These hold what was last written. No exception is ever recorded in them.
_STORED: Final = {"TRAPSTS", "EXCP_FLAG_PRIV", "EXCP_FLAG_USER", "TRAP_CTRL", "SCHED_MODE", "XNACK_MASK"}
_ANSWERS: Final[dict[str, _Value]] = {
    "RTN_GET_REALTIME": _clock,
    **dict.fromkeys(("RTN_GET_DOORBELL", "RTN_GET_DDID", "RTN_GET_SE_AID_ID"), lambda _: 0),
}
_FOR_TRAP_HANDLERS: Final = {"RTN_GET_TMA", "RTN_GET_TBA", "RTN_GET_TBA_TO_PC", "RTN_SAVE_WAVE"}


def _layout(instruction: Instruction) -> Layout:
    assert instruction.opcode.target is not None
    return layout_of(instruction.opcode.target.processor)


def _names(instruction: Instruction) -> dict[int, str]:
    listed = _layout(instruction).hardware_registers
    return {code: name.removeprefix("HW_REG_").removeprefix("WAVE_") for code, name in listed.items()}


def _field(instruction: Instruction) -> tuple[int, int]:
    """Its lowest bit and its mask."""
    offset, size = instruction.immediate >> 6 & 31, (instruction.immediate >> 11) + 1
    return offset, (1 << size) - 1 << offset & 2**32 - 1


def _row(instruction: Instruction) -> int:
    """The scalar register that holds it."""
    name = _names(instruction).get(register_of(instruction), "")
    if name not in _STORED and name not in _SCRATCH:
        raise UnrunnableError("wavesmith does not model this hardware register")
    return (
        _SCRATCH_LO + _SCRATCH[name] if name in _SCRATCH else registers.FILE_BASES["hwreg"] + register_of(instruction)
    )


def _giving(instruction: Instruction, value: _Value, is_exact: bool = False) -> Step:
    destination = instruction.registers("sdst", "sdata")

    def step(waves: Waves) -> None:
        if not is_exact:
            waves.note_inexact()
        write_number(waves, destination, np.asarray(value(waves), np.int64))

    return step


def _get_register(instruction: Instruction, _: Operation) -> Step:
    name, (offset, mask) = _names(instruction).get(register_of(instruction), ""), _field(instruction)
    known = (_EXACT | _INVENTED).get(name)
    row = -1 if known else _row(instruction)
    whole: _Value = known or (lambda waves: waves.read(row).astype(np.int64))
    return _giving(instruction, lambda waves: (whole(waves) & mask) >> offset, name in _EXACT)


def _set_register(instruction: Instruction, _: Operation) -> Step:
    (offset, mask), value = _field(instruction), number_in(instruction, instruction.operands[1].name)
    if register_of(instruction) != MODE:
        row = _row(instruction)

        def store(waves: Waves) -> Onward:
            write_number(waves, 1 << row, value(waves) << offset & mask | waves.read(row) & ~np.int64(mask))
            return Onward.REGROUP  # so that observers see each new mode

        return store
    literal_banks = mode_after(instruction)

    def step(waves: Waves) -> Onward:
        bits = value(waves) << offset & mask
        if not waves.launch.target.has(Feature.VGPR_BANKS):
            return set_mode(waves, mask, bits)
        banks = (as_mode_bits(waves.banks) & ~mask | bits) >> BANKS_IN_MODE & 0xFF
        waves.batch.banks[waves.rows] = (
            np.ravel(banks >> 2 | (banks & 3) << 6) if literal_banks is None else literal_banks
        )
        return set_mode(waves, mask & ~_BANKS, bits)

    return step


def _set_four_bits(offset: int) -> Planner:
    return lambda instruction, _: lambda waves: set_mode(waves, 15 << offset, instruction.immediate << offset)


def _set_vskip(instruction: Instruction, _: Operation) -> Step:
    word, bit = number_in(instruction, "src0"), number_in(instruction, "src1")
    return lambda waves: set_mode(waves, VSKIP, (word(waves) >> bit(waves) % 32 & 1) * VSKIP)


def _ask(instruction: Instruction, _: Operation) -> Step:
    message = _layout(instruction).messages.get(instruction.operands[1].value or 0, "")
    if (name := message.removeprefix("MSG_")) in _FOR_TRAP_HANDLERS:
        raise UnrunnableError("this message is for trap handlers, which are out of scope")
    if (answer := _ANSWERS.get(name)) is None:
        raise UnrunnableError("wavesmith does not model an answer to this message")
    return _giving(instruction, answer)


def _allocate(_: Instruction, __: Operation) -> Step:
    """Every wave has all the registers from the start, so it always succeeds."""
    return lambda waves: waves.write(SCC, np.ones((1, 1), np.uint32))


PLANNERS: dict[str, Planner] = {
    "get_register": _get_register,
    "set_register": _set_register,
    "set_round_mode": _set_four_bits(0),
    "set_denorm_mode": _set_four_bits(4),
    "set_vskip": _set_vskip,
    "read_clock": lambda instruction, _: _giving(instruction, _clock),
    "wave_number": lambda instruction, _: _giving(instruction, _wave_number, is_exact=True),
    "ask": _ask,
    "allocate_vgprs": _allocate,
}
