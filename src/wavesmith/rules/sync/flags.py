"""A store that is still in flight at the barrier after which a flag is published."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile

from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.paths import Distance, Opened, Search, Trail, can_run, route_of
from wavesmith.codec import Instruction
from wavesmith.codec.opcode import Opcode
from wavesmith.codec.waits import counts_of
from wavesmith.isa import registers, traits
from wavesmith.isa.features import Feature
from wavesmith.isa.layouts import layout_of
from wavesmith.isa.memory import STORE_WAIT, is_reduction, store_counter
from wavesmith.isa.operations import Gap
from wavesmith.records import Record
from wavesmith.rules.rule import Insert, Violation, wait_for
from wavesmith.rules.sync.barriers import is_arrival
from wavesmith.rules.sync.coherence import is_device_wide
from wavesmith.rules.sync.pages import STORE_BEFORE_FLAG

_MOST_COUNTED = 63
_LOOK_BACK = 64  # instructions, for the move that gives a flag its value


def _writes_memory(opcode: Opcode) -> bool:
    kind = opcode.traits
    is_shared = kind & (traits.VMEM | traits.SMEM) and not kind & (traits.SCRATCH | traits.CACHE_CONTROL | traits.ASYNC)
    return bool(is_shared and kind & (traits.STORE | traits.ATOMIC) and not kind & traits.TENSOR)


def _is_flag(graph: Graph, position: int) -> bool:
    instructions = graph.program.instructions
    write = instructions[position]
    if write.traits & traits.SMEM:
        return True
    data, move = write.registers("vdata"), None
    start, first = max(position - _LOOK_BACK, 0), data & -data
    for at in range(position - 1, start - 1, -1):
        if instructions[at].writes & first:
            move = instructions[at]
            break
    if move is None or (source := move.operand("src0")) is None:
        return False
    operation = move.opcode.operation
    is_move = not isinstance(operation, Gap) and operation.name.startswith("move")
    if move.reads & registers.VECTOR or not (is_move or move.traits & traits.DUAL):
        return False
    is_marked = write.traits & traits.ATOMIC or is_device_wide(write)
    return bool(is_marked or (source.value and _is_guarded(instructions[start:position])))


def _is_guarded(before: list[Instruction]) -> bool:
    """By a branch or a change of EXEC since the last barrier."""
    since = takewhile(lambda one: not is_arrival(one), reversed(before))
    return any(one.traits & traits.BRANCH or one.writes & registers.EXEC for one in since)


class _Store(Record):
    barrier: int | None = None  # the last one that it was in flight at
    is_in_flight: bool = True


class _Stores:
    """The distance of a store counts the later operations on its counter."""

    ends_at_unknown_calls = True

    def __init__(self, graph: Graph, flags: set[int]) -> None:
        self._instructions, self._flags, target = graph.program.instructions, flags, graph.program.target
        self.counter, layout = store_counter(target), layout_of(target.processor)
        self._waits: dict[Instruction, int] = {}
        for one in graph.distinct_with(traits.SALU):
            if one.traits & traits.FULL_WAIT:
                self._waits[one] = 0
            elif one.opcode.base == STORE_WAIT:
                self._waits[one] = one.immediate
            elif one.traits & traits.WAIT and (count := counts_of(one, layout).get(self.counter or "")) is not None:
                self._waits[one] = count
        self._counts_loads = target.has(Feature.JOINT_COUNTERS)

    def is_counted(self, one: Instruction) -> bool:
        is_store = one.traits & (traits.STORE | traits.ATOMIC) and not one.traits & (traits.RETURNS | traits.ASYNC)
        return bool(one.traits & traits.VMEM and (is_store or self._counts_loads))

    def run(self, start: int, end: int, store: _Store, later: int) -> tuple[list[tuple[_Store, Distance]], int | None]:
        """What is left of it, and the flag that it is overtaken by."""
        for position in range(start, end):
            one = self._instructions[position]
            if position in self._flags and store.barrier is not None:
                return [], position
            if is_arrival(one):
                if not store.is_in_flight:
                    return [], None
                store = _Store(position)
            elif self._waits.get(one, _MOST_COUNTED + 1) <= later:
                if store.barrier is None:
                    return [], None
                store = _Store(store.barrier, False)
            elif self.is_counted(one):
                later = min(later + 1, _MOST_COUNTED)
        return [(store, (later,))], None

    def through(self, block: Block, thing: _Store, distance: Distance) -> list[tuple[_Store, Distance]]:
        return self.run(block.start, block.end, thing, distance[0])[0]

    def kin(self, thing: _Store) -> None:
        return None


def check(graph: Graph) -> Iterator[Violation]:
    program = graph.program
    candidates = graph.positions_where(lambda opcode: _writes_memory(opcode) and not is_reduction(opcode.base))
    narrow = [at for at in candidates if program.instructions[at].registers("vdata", "sdata").bit_count() <= 2]
    if not (flags := {position for position in narrow if _is_flag(graph, position)}):
        return
    stores, blocks = _Stores(graph, flags), set(graph.blocks)
    # In a workgroup of one wave, no other has stores to wait for.
    single = [one.position for one in program.entries if one.is_kernel and one.most_work_items <= program.target.wave]
    blocks -= set(graph.reachable(single))

    def late(store: int, flag: int, start: int, thing: _Store, route: tuple[int, ...] = ()) -> Violation:
        arrivals = (at for at in range(flag, start - 1, -1) if is_arrival(program.instructions[at]))
        return Violation(
            STORE_BEFORE_FLAG,
            next(arrivals, thing.barrier or 0),
            f"a store may be in flight at this barrier, after which `{program.instructions[flag]}` publishes a flag",
            "does not wait for stores",
            store,
            "may be in flight",
            branches=route,
            remedy=wait_for({stores.counter: 0}, program.target)
            if stores.counter
            else Insert((f"{STORE_WAIT} null, 0",)),
        )

    def on(trail: Trail) -> list[Violation]:
        flag = stores.run(trail.block.start, trail.block.end, trail.thing, trail.distance[0])[1]
        return [] if flag is None else [late(trail.origin, flag, trail.block.start, trail.thing, route_of(trail))]

    found: list[Violation] = []
    opened: list[Opened] = []
    data = [
        at
        for at in graph.positions_where(_writes_memory)
        if at not in flags and stores.is_counted(program.instructions[at])
    ]
    for position, following in zip(data, [*data[1:], len(program.instructions)], strict=False):
        block = graph.block_of(position)
        # Of the stores before a barrier, the last is the last to finish.
        is_last = following >= block.end or any(map(is_arrival, program.instructions[position:following]))
        if is_last and block in blocks:
            left, flag = stores.run(position + 1, block.end, _Store(), 0)
            opened += [(block, thing, distance, position) for thing, distance in left]
            if flag is not None and can_run(graph, flag):
                found.append(late(position, flag, position, _Store()))
    found += Search(graph, stores, opened).faults(on, lambda _: False)
    yield from {one.position: one for one in found}.values()
