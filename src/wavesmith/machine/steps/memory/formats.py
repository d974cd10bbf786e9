"""Buffer accesses that convert between a format in memory and channels in registers."""

from __future__ import annotations

from functools import partial

import numpy as np

from wavesmith.codec import Instruction
from wavesmith.codec.styles import buffer_format_named
from wavesmith.isa import traits
from wavesmith.isa.features import Feature
from wavesmith.isa.layouts import layout_of
from wavesmith.isa.operations import Operation
from wavesmith.isa.transfers import number_in
from wavesmith.machine.memory import spaces
from wavesmith.machine.memory.access import Route, Transfer, Verb
from wavesmith.machine.steps.memory import addresses, buffers, moves
from wavesmith.machine.steps.memory.operands import registers_of, target_of
from wavesmith.machine.steps.step import Step, UnrunnableError
from wavesmith.machine.waves import Waves
from wavesmith.semantics import channels
from wavesmith.semantics.arrays import Flags

_SELECT_BITS = 12
_IN_ORDER = (4, 5, 6, 7)


def plan(instruction: Instruction, operation: Operation) -> Step:
    kind, is_load = instruction.traits, operation.name == "load_formatted"
    is_unified = target_of(instruction).has(Feature.SELECTED_RANGE_CHECKS)
    layout = layout_of(target_of(instruction).processor)
    # The field of a resource is as wide as the list of formats needs.
    highest = 0x7F if target_of(instruction).has(Feature.FULL_BUFFER_FORMATS) else 0x3F
    is_typed = "format" in instruction.opcode.modifiers.masks
    held = channels.Held(number_in(operation), operation.result.part.width, bool(kind & traits.HIGH_HALF))
    data, addressing = registers_of(instruction, "vdata"), addresses.addressing(instruction)
    last_word = registers_of(instruction, "srsrc")[-1]
    into_lds = moves.in_lds(instruction) if kind & traits.LDS_DMA else None
    kept = moves.kept_half(instruction) if held.bits == 16 and held.channels % 2 else 0

    def move(waves: Waves, word: int, lanes: Flags | None) -> None:
        code = word >> _SELECT_BITS & highest if is_unified else (word >> 15 & 0xF) | (word >> _SELECT_BITS & 7) << 4
        name = buffer_format_named(instruction.field("format") if is_typed else code, layout)
        if (form := channels.format_of(name)) is None:
            raise UnrunnableError(f"the manual does not define the buffer format {name}")
        if form.rounds(held, is_load):
            waves.note_inexact()
        # A typed access takes the channels that the format has, and the others are (0, 0, 0, 1).
        selects = _IN_ORDER if is_typed else tuple(word >> 3 * channel & 7 for channel in range(4))
        where = buffers.where_of(instruction, form.size, is_formatted=True)
        if is_load:
            route = Route(partial(channels.loaded, form, selects, held), kept, computes=True)
            destination = into_lds(waves, Verb.STORE, lanes) if into_lds else data
            moves.carry_out(waves, Transfer(where(waves, Verb.LOAD, lanes), destination, route, lanes, addressing))
        else:
            route = Route(partial(channels.stored, form, selects, held), computes=True)
            moves.carry_out(waves, Transfer(data, where(waves, Verb.STORE, lanes), route, lanes, addressing))

    def step(waves: Waves) -> None:
        words = waves.read(last_word).copy()
        for word in np.unique(words).tolist():
            move(waves, word, spaces.both(waves.active, np.broadcast_to(words == word, (waves.count, waves.width))))

    return step
