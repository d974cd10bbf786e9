"""RDNA 3 runs a wave64 instruction as two halves. Both hazards of that take three instructions, so they are no rows."""

from collections.abc import Iterator

from wavesmith.analysis.dataflow import solve_sets
from wavesmith.analysis.graph import CONTROL, Block, Graph
from wavesmith.analysis.paths import Distance, Opened, Search, Trail
from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.isa.features import Feature
from wavesmith.isa.registers import EXEC, SGPRS, TTMPS, VCC, VECTOR
from wavesmith.records import Record
from wavesmith.rules.hazards.row import FAR, waits_for_alu
from wavesmith.rules.hazards.scalar import LLVM
from wavesmith.rules.hazards.valu_slots import until_valus_drain
from wavesmith.rules.rule import Rule, Violation, wait_for

PARTIAL_FORWARDING = Rule(
    "hazard/partial-forwarding",
    "In wave64, a VALU reads one result from before a SALU's write to EXEC and one from after it",
    """One of them may be forwarded for only half of the lanes. That happens with at most two VALUs between the two
    writes, and at most four between the second and the reader. A wait for va_vdst(0) prevents it.""",
    LLVM,
)
MASK_WRITE = Rule(
    "hazard/mask-write",
    "In wave64, an SGPR that a VALU has read as a lane mask is rewritten with no wait after the write",
    """The next read of it may see the old value. LLVM 22 waits for the write at once. Later releases put the wait off
    until something reads the register or control leaves the block, and this rule asks for no more.""",
    f"{LLVM} LLVM pull request 169213.",
)
RULES = (PARTIAL_FORWARDING, MASK_WRITE)

_MASKS = SGPRS | VCC | TTMPS
_BETWEEN_WRITES, _BEFORE_READ = 2, 4  # VALUs


def check(graph: Graph) -> Iterator[Violation]:
    target = graph.program.target
    if target.wave == 64 and target.has(Feature.WAVE64_FORWARDING_HAZARDS):
        yield from _Masks(graph).violations()
        yield from _Forwarding(graph).violations()


def _vector_sources(instruction: Instruction) -> frozenset[int]:
    return frozenset(one.reads for one in instruction.operands if one.reads & VECTOR)


def _changes_exec(instruction: Instruction) -> bool:
    return bool(instruction.traits & traits.SALU and instruction.writes & EXEC)


class _Early(Record):
    position: int
    producer: int
    shared: int = 0


class _Split(Record):
    """The write to the `first` of a reader's `sources`, and what has come since. The counts are of VALUs."""

    sources: frozenset[int]
    first: int
    has_exec_changed: bool = False
    since_first: int = 0
    since_second: int | None = None


class _Forwarding:
    ends_at_unknown_calls = False

    def __init__(self, graph: Graph) -> None:
        self._graph, self._instructions = graph, graph.program.instructions
        self._sources = {one: _vector_sources(one) for one in graph.distinct if one.traits & traits.VALU}

    def violations(self) -> Iterator[Violation]:
        graph = self._graph
        readers: dict[frozenset[int], list[int]] = {}
        if any(map(_changes_exec, graph.distinct)):
            for position in graph.positions_of({one for one, sources in self._sources.items() if len(sources) > 1}):
                readers.setdefault(self._sources[self._instructions[position]], []).append(position)
        found: list[_Early] = []
        opened: list[Opened] = []
        for sources, positions in readers.items():
            for producer, first in self._first_writes(sources, positions):
                block = graph.block_of(producer)
                left, early = self._advance(_Split(sources, first), producer + 1, block.end)
                found += [_Early(reader, producer) for reader in early]
                opened += [(block, left, (), producer)] if left else []
        found += Search(graph, self, opened).faults(self._readers_on, lambda _: True)
        message = "its sources were written on both sides of a write to EXEC; it needs va_vdst(0)"
        remedy, note = wait_for({"va_vdst": 0}, graph.program.target), "writes one source before EXEC changes"
        for reader, producer in {one.position: one.producer for one in sorted(found)}.items():
            yield Violation(PARTIAL_FORWARDING, reader, message, "", producer, note, remedy=remedy)

    def _first_writes(self, sources: frozenset[int], readers: list[int]) -> set[tuple[int, int]]:
        """Walk back on all paths: to a source's write, then a write to EXEC, then another source's write."""
        # A position, the sources whose write is not yet met, the VALUs that may yet be passed, and EXEC.
        paths = [(at, sources, _BEFORE_READ, False) for reader in readers for at in self._graph.before(reader)]
        seen, found = set(), set()
        while paths:
            position, unmet, room, has_changed = path = paths.pop()
            instruction = self._instructions[position]
            if room < 0 or path in seen or (step := until_valus_drain(instruction)) == FAR:
                continue
            seen.add(path)
            room -= step
            if step and (met := {source for source in unmet if source & instruction.writes}):
                found |= {(position, source) for source in met if has_changed}
                unmet, room = unmet - met, _BETWEEN_WRITES if unmet == sources else room
            has_changed |= unmet != sources and _changes_exec(instruction)
            paths += [(at, unmet, room, has_changed) for at in self._graph.before(position) if unmet]
        return found

    def kin(self, thing: _Split) -> frozenset[int]:
        return thing.sources

    def through(self, block: Block, thing: _Split, distance: Distance) -> list[tuple[_Split, Distance]]:
        left, _ = self._advance(thing, block.start, block.end)
        return [(left, ())] if left else []

    def _readers_on(self, trail: Trail) -> list[_Early]:
        return [_Early(at, trail.origin) for at in self._advance(trail.thing, trail.block.start, trail.block.end)[1]]

    def _advance(self, split: _Split, start: int, end: int) -> tuple[_Split | None, list[int]]:
        """What is left of it, and the readers that come too early."""
        sources, first, has_changed, since_first, since_second = split
        readers: list[int] = []
        for position in range(start, end):
            instruction = self._instructions[position]
            if since_second is not None and self._sources.get(instruction) == sources:
                readers.append(position)
            has_changed |= _changes_exec(instruction)
            if not (step := until_valus_drain(instruction)):
                continue
            if step == FAR or instruction.writes & first:
                return None, readers
            if any(source & instruction.writes for source in sources):
                since_second = 0 if has_changed and since_first <= _BETWEEN_WRITES else None
            elif since_second is not None:
                since_second += step
            since_first += step
            if since_first > _BETWEEN_WRITES if since_second is None else since_second > _BEFORE_READ:
                return None, readers
        return _Split(sources, first, has_changed, since_first, since_second), readers


def _mask_read_by(instruction: Instruction) -> int:
    if instruction.traits & traits.VALU and instruction.traits & (traits.SELECT | traits.CARRY_IN | traits.DIV_FMAS):
        return (VCC if instruction.traits & traits.DIV_FMAS else instruction.registers("src2")) & _MASKS
    return 0


class _Masks:
    """The SGPRs that were read as a mask, and not written since: all at once on all paths, then the suspects singly."""

    ends_at_unknown_calls = False

    def __init__(self, graph: Graph) -> None:
        self._graph, self._instructions = graph, graph.program.instructions
        self._suspects = 0

    def violations(self) -> Iterator[Violation]:
        graph = self._graph
        solve_sets(graph, self._run)
        found: list[_Early] = []
        opened: list[Opened] = []
        for block in graph.blocks if self._suspects else ():
            left, rewrites = self._advance(block, 0, self._suspects)
            found += rewrites
            opened += [(block, 1 << bit, (), block.start) for bit in registers.members(left)]
        found += Search(graph, self, opened).faults(lambda one: self._advance(one.block, one.thing)[1], lambda _: True)
        rewritten: dict[int, int] = {}
        for _, position, shared in found:
            rewritten[position] = rewritten.get(position, 0) | shared
        for position, shared in rewritten.items():
            names, counter = registers.describe(shared), self._counter(position, shared)
            message = f"{names} was read as a mask and has just been rewritten; that needs {counter}(0)"
            remedy = wait_for({counter: 0}, graph.program.target)
            yield Violation(MASK_WRITE, position + 1, message, "", position, f"writes {names}", shared, remedy=remedy)

    def _run(self, block: Block, state: int) -> int:
        left, rewrites = self._advance(block, state, -1)
        for rewrite in rewrites:
            self._suspects |= rewrite.shared
        return left

    def kin(self, thing: int) -> int:
        return thing

    def through(self, block: Block, thing: int, distance: Distance) -> list[tuple[int, Distance]]:
        return [(thing, ())] if self._advance(block, thing)[0] else []

    def _advance(self, block: Block, masks: int, noted: int = 0) -> tuple[int, list[_Early]]:
        """The masks at its end, with those of `noted` that it reads, and the writes to masks that lack their wait."""
        rewrites = []
        for position, instruction in enumerate(self._instructions[block.start : block.end], block.start):
            shared, kind = instruction.writes & masks, instruction.traits
            is_rewrite = shared and kind & (traits.SALU | traits.VALU) and not kind & CONTROL
            if is_rewrite and self._lacks_wait(position, self._counter(position, shared)):
                rewrites.append(_Early(position + 1, position, shared))
            masks = masks & ~instruction.writes | _mask_read_by(instruction) & noted
        return masks, rewrites

    def _counter(self, position: int, shared: int) -> str:
        return (
            "sa_sdst" if self._instructions[position].traits & traits.SALU else "va_vcc" if shared & VCC else "va_sdst"
        )

    def _lacks_wait(self, position: int, counter: str) -> bool:
        written = self._instructions[position].writes & _MASKS
        for at in range(position + 1, len(self._instructions)):
            instruction = self._instructions[at]
            if waits_for_alu(instruction, counter):
                return False
            if instruction.reads & written or instruction.traits & CONTROL:
                break
        return position + 1 < len(self._instructions)
