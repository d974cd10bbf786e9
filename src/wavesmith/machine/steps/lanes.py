"""The instructions that only move values between lanes. `mover_of` tells an observer what each would move."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Final, NamedTuple

import numpy as np

from wavesmith.codec import Instruction
from wavesmith.isa.features import Feature
from wavesmith.isa.operations import Operation
from wavesmith.machine.memory.regions import Offsets
from wavesmith.machine.steps.operands import number_in, words_of
from wavesmith.machine.steps.routes import LANES, ROW, Route, Router, from_active, from_any, gather, swizzle_sources
from wavesmith.machine.steps.step import Planner, Step, first_of
from wavesmith.machine.waves import Waves
from wavesmith.semantics.arrays import ARRAYS
from wavesmith.semantics.sources import Source, fetch

_FIRST: Final = LANES[:, :1]


class Move(NamedTuple):
    destination: int
    source: Source
    route: Route


Mover = Callable[[Waves], list[Move]]


def perform(waves: Waves, moves: list[Move]) -> None:
    """No move sees the write of another."""
    moved = [move.route.carry(fetch([move.source], ARRAYS, waves.read)[0]) for move in moves]
    for move, words in zip(moves, moved, strict=True):
        waves.write_lanes(move.destination, words, move.route.written)


def _lanes(waves: Waves) -> Offsets:
    return LANES[:, : waves.width]


def _read_first_lane(_: Instruction) -> Router:
    return lambda waves: Route(_FIRST if waves.active is None else waves.active.argmax(1)[:, None], None, None)


def _read_lane(instruction: Instruction) -> Router:
    lane = number_in(instruction, "src1")
    return lambda waves: Route(lane(waves) % waves.width, None, None)


def _write_lane(instruction: Instruction) -> Router:
    lane = number_in(instruction, "src1")
    return lambda waves: Route(_FIRST, None, _lanes(waves) == lane(waves) % waves.width)


def _in_rows(other_row: int, instruction: Instruction) -> Router:
    """Two scalars hold four bits for each lane of a row, or a vector register holds each lane's own."""
    low = number_in(instruction, "src1")
    high = number_in(instruction, "src2") if instruction.operand("src2") else None
    takes_inactive, zeroes = instruction.field("op_sel") & 1, bool(instruction.field("op_sel") & 2)

    def router(waves: Waves) -> Route:
        lanes = _lanes(waves)
        places = low(waves) if high is None else (high(waves) << 32 | low(waves)) >> 4 * (lanes % ROW)
        sources = lanes & -ROW ^ other_row | places % ROW
        return from_any(waves, sources) if takes_inactive else from_active(waves, sources, zeroes)

    return router


def _other_half(_: Instruction) -> Router:
    nothing = Route(_FIRST, None, _FIRST != 0)
    return lambda waves: from_any(waves, LANES ^ 32) if waves.width == 64 else nothing


def _group_size(waves: Waves, size: Offsets) -> Offsets:
    is_defined = (size & size - 1 == 0) & (size > 0) & (size <= waves.width)
    if not is_defined.all():
        waves.note_inexact()
    return np.where(is_defined, size, waves.width)


def _in_groups(choose: Callable[[Offsets, Offsets, Offsets], Offsets], instruction: Instruction) -> Router:
    """`choose` takes the lanes, src1 and the size of a group."""
    amount, size = number_in(instruction, "src1"), number_in(instruction, "src2")
    return lambda waves: from_any(waves, choose(_lanes(waves), amount(waves), _group_size(waves, size(waves))))


def _swizzle(instruction: Instruction) -> Router:
    sources = swizzle_sources(instruction.field("offset"))
    return lambda waves: from_active(waves, sources[:, : waves.width])


def _addressed_lanes(instruction: Instruction) -> Callable[[Waves], Offsets]:
    address, offset = number_in(instruction, "vaddr"), instruction.field("offset")

    def lanes(waves: Waves) -> Offsets:
        reach = 32 if waves.launch.target.has(Feature.HALF_WAVE_PERMUTES) else waves.width
        return _lanes(waves) & -reach | address(waves) + offset >> 2 & reach - 1

    return lanes


def _pull(route: Callable[[Waves, Offsets], Route], instruction: Instruction) -> Router:
    sources = _addressed_lanes(instruction)
    return lambda waves: route(waves, sources(waves))


def _push(instruction: Instruction) -> Router:
    """Of several lanes with one destination, the highest wins."""
    destinations = _addressed_lanes(instruction)

    def router(waves: Waves) -> Route:
        senders = _lanes(waves) if waves.active is None else np.where(waves.active, _lanes(waves), -1)
        sources = np.full((waves.count, waves.width), -1)
        np.maximum.at(sources, (np.arange(waves.count)[:, None], destinations(waves)), senders)
        return Route(sources, sources >= 0, waves.active)

    return router


_ROUTERS: Final[dict[str, Callable[[Instruction], Router]]] = {
    "read_first_lane": _read_first_lane,
    "read_lane": _read_lane,
    "write_lane": _write_lane,
    "lanes_of_row": partial(_in_rows, 0),
    "lanes_of_other_row": partial(_in_rows, ROW),
    "lanes_of_other_half": _other_half,
    "lanes_bcast": partial(_in_groups, lambda lanes, lane, size: lanes & -size | lane % size),
    "lanes_up": partial(_in_groups, lambda lanes, by, size: np.where(lanes % size >= by, lanes - by, lanes)),
    "lanes_down": partial(_in_groups, lambda lanes, by, size: np.where(lanes % size + by < size, lanes + by, lanes)),
    # A lane may read from an earlier group, but not from a later one.
    "lanes_xor": partial(
        _in_groups, lambda lanes, by, size: np.where(lanes ^ by > lanes | size - 1, lanes, lanes ^ by)
    ),
    "lanes_swizzle": _swizzle,
    "lanes_pull": partial(_pull, from_active),
    "lanes_pull_any": partial(_pull, from_any),
    "lanes_push": _push,
}
_SWAPS: Final = {"lanes_swap16": 16, "lanes_swap32": 32}


def _swap(instruction: Instruction, distance: int) -> Mover:
    """The upper lanes of vdst change places with the lower lanes of src0."""
    (upper,), (lower,) = words_of(instruction, "vdst"), words_of(instruction, "src0")

    def mover(waves: Waves) -> list[Move]:
        sources, is_upper, active = _lanes(waves) ^ distance, _lanes(waves) & distance != 0, waves.active
        if active is None:
            active = np.ones((1, 1), np.bool_)
        elif waves.launch.target.has(Feature.LANE_SWAPS) and (active & ~gather(active, sources)).any():
            waves.note_inexact()  # CDNA4's manual does not say what an inactive lane gives
        return [
            Move(upper.number, lower, Route(sources, None, active & is_upper)),
            Move(lower.number, upper, Route(sources, None, active & ~is_upper)),
        ]

    return mover


@lru_cache(4096)
def mover_of(instruction: Instruction) -> Mover | None:
    """None for an instruction of any other kind."""
    operation = instruction.opcode.operation
    name = operation.name if isinstance(operation, Operation) else ""
    if name in _SWAPS:
        return _swap(instruction, _SWAPS[name])
    if name not in _ROUTERS:
        return None
    assert isinstance(operation, Operation)
    router, source = _ROUTERS[name](instruction), words_of(instruction, operation.arguments[0].name)[0]
    destination = max(first_of(instruction, "vdst"), first_of(instruction, "sdst"))
    return lambda waves: [Move(destination, source, router(waves))] if destination >= 0 else []


def _move(instruction: Instruction, _: Operation) -> Step:
    mover = mover_of(instruction)
    assert mover is not None
    return lambda waves: perform(waves, mover(waves))


def _pull_address(instruction: Instruction, _: Operation) -> Step:
    """The address with which ds_bpermute reads a given lane of the lane's own group."""
    lane, size, result = number_in(instruction, "src0"), number_in(instruction, "src1"), first_of(instruction, "vdst")

    def step(waves: Waves) -> None:
        mask = size(waves) - 1
        waves.write(result, (4 * ((lane(waves) & 63 & mask) + (_lanes(waves) & ~mask))).astype(np.uint32))

    return step


PLANNERS: dict[str, Planner] = {**dict.fromkeys([*_ROUTERS, *_SWAPS], _move), "pull_address": _pull_address}
