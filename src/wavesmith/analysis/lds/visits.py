"""Runs the code that computes LDS addresses, for a whole workgroup, and keeps apart the rounds of a loop that differ.

Every lane is taken to be active.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from functools import lru_cache
from math import prod
from typing import Final

from wavesmith.analysis.calls import CallView
from wavesmith.analysis.dataflow import Worklist
from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.lds.footprints import Footprint, Shape, footprint, form_of, lane_numbers, shape_of
from wavesmith.analysis.lds.relevance import Part, steps_of
from wavesmith.analysis.lds.workgroup import WORKGROUP, Items, Value, first_lanes, items, range_of
from wavesmith.analysis.values import ranges
from wavesmith.analysis.values.ranges import ANY, BOOLEAN, Range
from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.isa.features import Feature
from wavesmith.isa.occupancy import LARGEST_WORKGROUP
from wavesmith.program import Entry
from wavesmith.semantics import scalar, vector
from wavesmith.semantics.lds import TILE_FIELDS, tile_bytes
from wavesmith.semantics.sources import LANE

Values = dict[int, Value]  # by the bit numbers of registers. Those left out may hold anything

_ID_BITS: Final = 10
_MOST_VISITS: Final = 12  # of one block: rings of 2, 3 and 4 buffers together
_COUNTER_BITS: Final = 3  # what is kept of a counter that outgrows that, so that its parity still picks a buffer
_V0: Final = registers.FILE_BASES["v"]
_WAVE_NUMBER: Final = registers.FILE_BASES["ttmp"] + 8, 25  # the register, and the place of the number in it
_SCC: Final = registers.SCC.bit_length() - 1


class Visit:
    """One run of a block, with one set of values."""

    __slots__ = ("block", "footprints", "onward", "shape", "values")

    def __init__(self, block: Block, shape: Shape, values: Values) -> None:
        self.block, self.shape, self.values = block, shape, values
        self.footprints: dict[int, Footprint] = {}  # by position
        self.onward: list[Visit] = []


class _Visitors:
    """The visits of one block, by the values that tell them apart. A tier takes what the last has no room for."""

    def __init__(self) -> None:
        self.tiers: list[dict[tuple[Value | None, ...], Visit]] = [{}, {}, {}]
        self.counters: set[int] | None = None


class Visits:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._instructions = graph, graph.program.instructions
        self._steps = steps_of(graph)
        self._visitors: dict[tuple[Block, Shape], _Visitors] = defaultdict(_Visitors)
        self._work = Worklist(graph.blocks)
        self._due: dict[Block, dict[Visit, None]] = {}
        self.of: dict[Block, list[Visit]] = {block: [] for block in graph.blocks}
        entries = graph.program.entries
        for root in graph.derived(CallView).roots:
            index = bisect_right([entry.position for entry in entries], root.start) - 1
            entry = entries[index] if index >= 0 else None
            if root in self.of and not (self.of[root] and (entry is None or not entry.is_kernel)):
                self._arrive(root, *self._at_start(entry if entry and entry.position == root.start else None))
                self._settle()

    def _at_start(self, entry: Entry | None) -> tuple[Shape, Values]:
        target = self._graph.program.target
        lds = target.processor.resources.lds
        if entry is None or entry.descriptor is None:
            return shape_of(LARGEST_WORKGROUP, target.wave, lds), {}
        wave, metadata = entry.descriptor.target.wave, entry.metadata or {}
        sizes = metadata.get(".reqd_workgroup_size") or [metadata.get(".max_flat_workgroup_size")]
        if not (
            isinstance(sizes, list)
            and all(isinstance(one, int) for one in sizes)
            and 0 < prod(sizes) <= LARGEST_WORKGROUP
        ):
            sizes = [LARGEST_WORKGROUP]
        shape, values = shape_of(prod(sizes), wave, lds), Values()
        if len(sizes) > 1 or not entry.descriptor["system_vgpr_workitem_id"]:
            axes = min(entry.descriptor["system_vgpr_workitem_id"], 2) + 1
            ids = _ids(shape.items, sizes[0], prod(sizes[1:2]), axes, target.has(Feature.PACKED_WORKITEM_IDS))
            values.update(enumerate(ids, _V0))
        if target.has(Feature.SPLIT_COUNTERS):
            values[_WAVE_NUMBER[0]] = items([item // wave << _WAVE_NUMBER[1] for item in range(shape.items)])
        return shape, values

    def _settle(self) -> None:
        while (block := self._work.take()) is not None:
            for visit in self._due.pop(block):
                values = self._run(visit)
                visit.onward = [self._arrive(one, visit.shape, values) for one in self._chosen(block, values)]

    def _chosen(self, block: Block, values: Values) -> list[Block]:
        successors = [one for one in block.successors if one in self.of]
        if block.start == block.end:
            return successors
        last = self._instructions[block.end - 1]
        if last.traits & traits.CALL and block.end - 1 in self._graph.unknown_jumps:
            values.clear()
        if len(successors) == 2 and last.reads == registers.SCC and _SCC in values:
            is_taken = scalar.is_taken(last, WORKGROUP, lambda bit: values.get(bit, BOOLEAN))
            if isinstance(is_taken, int):
                return [successors[not is_taken]]
        return successors

    def _arrive(self, block: Block, shape: Shape, incoming: Values) -> Visit:
        needed, values, known = self._steps[block].needed, Values(), list[Value | None]()
        for bit in needed:
            if (value := incoming.get(bit)) is not None:
                values[bit] = value
            known.append(None if isinstance(value, Range) else value)
        visitors = self._visitors[block, shape]
        exact, periodic, merged = visitors.tiers
        tier, key = exact, tuple(known)
        if len(exact) == _MOST_VISITS and key not in exact:
            if visitors.counters is None:
                visitors.counters = _counters([one.values for one in exact.values()])
            low = {bit: _low_bits(values[bit]) for bit in visitors.counters if bit in values}
            values, tier = values | low, periodic
            key = tuple([low.get(bit, known[index]) for index, bit in enumerate(needed)])
            if key not in periodic and len(periodic) == _MOST_VISITS:
                tier, key = merged, ()
        if (visit := tier.get(key)) is None:
            visit = tier[key] = Visit(block, shape, values)
            self.of[block].append(visit)
            self._schedule(visit)
        elif values != visit.values and (wider := _widened(visit.values, values)) != visit.values:
            visit.values = wider
            self._schedule(visit)
        return visit

    def _schedule(self, visit: Visit) -> None:
        self._due.setdefault(visit.block, {})[visit] = None
        self._work.add(visit.block)

    def _run(self, visit: Visit) -> Values:
        steps, shape = self._steps[visit.block], visit.shape
        values = visit.values.copy()
        for index, part in enumerate(steps.parts):
            if (form := part.form) is not None:
                base, is_exact = values.get(part.base, ANY), True
                if part.is_tile:
                    tile = _tile_bytes(part.instruction, values)
                    form, is_exact = form_of(form.offsets, tile or shape.lds, form.stride), tile is not None
                visit.footprints[steps.positions[index]] = footprint(shape, base, form, is_exact)
            results = _results(part, shape, *[values.get(bit) for bit in part.inputs]) if part.is_computed else None
            for bit in part.outputs:
                if bit in values:
                    del values[bit]
            if results is not None:
                for bit, value in results:
                    values[bit] = value
        return values


@lru_cache(64)
def _ids(count: int, width: int, height: int, axes: int, is_packed: bool) -> list[Value]:
    ids = [(item % width, item // width % height, item // width // height) for item in range(count)]
    if is_packed:
        return [items([x | y << _ID_BITS | z << 2 * _ID_BITS for x, y, z in ids])]
    return [items([one[axis] for one in ids]) for axis in range(axes)]


@lru_cache(4096)
def _results(part: Part, shape: Shape, *inputs: Value | None) -> list[tuple[int, Value]]:
    """The same address code runs on the same values in many rounds and many kernels."""
    instruction, known = part.instruction, dict(zip(part.inputs, inputs, strict=True))

    def read(bit: int) -> Value:
        if (value := known.get(bit)) is not None:
            return value
        return lane_numbers(shape) if bit == LANE else BOOLEAN if bit == _SCC else ANY

    if instruction.traits & traits.LANE_READ:
        source = read(instruction.registers("src0").bit_length() - 1)
        is_first = instruction.operand("src1") is None
        value = first_lanes(source, shape.wave) if is_first else WORKGROUP.or_(range_of(source), 0)
        results = [(bit, value) for bit in part.outputs]
    elif instruction.traits & traits.VALU:
        results = vector.execute_lane(instruction, WORKGROUP, read) or []
    else:
        results = scalar.execute(instruction, WORKGROUP, read, 0) or []
    return [(bit, value) for bit, value in results if isinstance(value, (int, Items)) or value != ANY]


def _tile_bytes(instruction: Instruction, values: Values) -> int | None:
    words = [range_of(values.get(bit, ANY)) for bit in registers.members(instruction.registers("group1"))]
    for index, part in TILE_FIELDS.values():
        if ~(words[index].zeros | words[index].ones) >> part.offset & (1 << part.width) - 1:
            return None
    return None if instruction.registers("group2") else tile_bytes([word.ones for word in words])


def _counters(seen: list[Values]) -> set[int]:
    """The registers that have had a new value in most of the visits."""
    return {bit for bit in seen[-1] if 2 * len({values.get(bit) for values in seen}) > len(seen)}


def _low_bits(value: Value) -> Value:
    known, low = range_of(value), (1 << _COUNTER_BITS) - 1
    return ranges.with_bits(known.zeros & low, known.ones & low)


def _widened(old: Values, new: Values) -> Values:
    wider: Values = {}
    for bit in old.keys() & new.keys():
        before, now = old[bit], new[bit]
        if before == now or (isinstance(before, Range) and ranges.covers(before, range_of(now))):
            wider[bit] = before
        else:
            # A descriptor packs a changing field beside a fixed one, so each half of a word is given up by itself.
            first, second = range_of(before), range_of(now)
            lost, wide = first.zeros & ~second.zeros | first.ones & ~second.ones, ranges.widen(first, second)
            kept = sum(half for half in (0xFFFF, 0xFFFF0000) if not lost & half)
            wider[bit] = ranges.make(wide.spans, wide.zeros | first.zeros & kept, wide.ones | first.ones & kept)
    return wider
