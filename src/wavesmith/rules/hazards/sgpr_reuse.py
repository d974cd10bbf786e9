"""RDNA 4 stops interlocking an SGPR once a VALU has read it. That takes three instructions, so it is no row."""

from collections.abc import Iterator, Mapping

from wavesmith.analysis.dataflow import solve, solve_sets
from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.memo import Memo
from wavesmith.analysis.paths import Distance, Opened, Search, Trail
from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.isa.features import Feature
from wavesmith.isa.registers import SGPRS, TTMPS, VCC
from wavesmith.records import Record
from wavesmith.rules.hazards.row import waits_for_alu
from wavesmith.rules.rule import Rule, Violation, Wait, wait_for

SGPR_REUSE = Rule(
    "hazard/sgpr-reuse",
    "An SGPR that a VALU has once read is rewritten, and read again with no wait for that write",
    """After a VALU has read either SGPR of an aligned pair, writes to the pair are no longer interlocked, for the rest
    of the program. A SALU's write needs sa_sdst(0) before any ALU reads it. A VALU's write needs va_sdst(0), or
    va_vcc(0), before a VALU reads it. A scalar or buffer memory instruction in between waits for all of them. A
    function cannot know what its caller has read, and waits for its writes before it calls or returns.""",
    "LLVM pull request 100067, and LLVM 22's pass for SGPR hazards.",
)
RULES = (SGPR_REUSE,)

_TRACKED = SGPRS | VCC | TTMPS
_EVEN = int("01" * 64, 2)
_ALU = traits.SALU | traits.VALU
_FLUSHES = traits.SMEM | traits.BUFFER | traits.IMAGE


class _Effect(Record):
    reads: int
    writes: int
    exposes: int  # the pairs that it makes unsafe
    kept_salu: int  # of the pending writes, those that it does not wait for
    kept_valu: int


def _pairs(mask: int) -> int:
    return 3 * ((mask | mask >> 1) & _EVEN)


def _whole_vcc(mask: int) -> int:
    return mask | VCC if mask & VCC else mask


def _effect_of(instruction: Instruction) -> _Effect | None:
    kind = instruction.traits
    if kind & (_FLUSHES | traits.WAIT):
        salu, valu, vcc = (
            kind & _FLUSHES or waits_for_alu(instruction, name) for name in ("sa_sdst", "va_sdst", "va_vcc")
        )
        return _Effect(0, 0, 0, 0 if salu else -1, (0 if valu else ~VCC) | (0 if vcc else VCC))
    reads, writes = (_whole_vcc(mask & _TRACKED) for mask in (instruction.reads, instruction.writes))
    if not kind & _ALU or not reads | writes:
        return None
    if kind & traits.CALL:  # LLVM lets every function read its return address with no wait for this write
        return _Effect(reads, 0, -1, -1, -1)
    return _Effect(reads, writes, _pairs(reads) * bool(kind & traits.VALU), -1, -1)


_EFFECTS = Memo(_effect_of)


class _Exposure:
    """The SGPRs that a VALU may have read."""

    def __init__(self, graph: Graph) -> None:
        self.effects = _EFFECTS.of(graph.program.instructions)
        self._functions = {entry.position for entry in graph.program.entries if not entry.is_kernel}

    def by_callers(self, block: Block) -> int:
        return -1 if block.start in self._functions else 0

    def run(self, block: Block, state: int) -> int:
        exposed = state | self.by_callers(block)
        for effect in filter(None, self.effects[block.start : block.end]):
            exposed |= effect.exposes
        return exposed


class _Use(Record):
    """A read that comes too early."""

    position: int
    salu: int  # the registers whose write by a SALU is unfinished
    valu: int
    producer: int


class _Run:
    """What is exposed, and has an unfinished write by a SALU or a VALU, at some point of a block."""

    def __init__(self, exposed: int, salu: int = 0, valu: int = 0, producer: int = -1) -> None:
        self.exposed, self.salu, self.valu = exposed, salu, valu
        self.uses: list[_Use] = []
        self._earlier = producer
        self._writers: dict[tuple[int, int], int] = {}  # by what they left pending for each unit

    def producer(self, salu: int, valu: int) -> int:
        own = [at for (one, other), at in self._writers.items() if one & salu or other & valu]
        return max(own, default=self._earlier)

    def write(self, position: int, written: int, is_salu: bool) -> None:
        vcc = written & VCC
        self.salu, self.valu = (
            (self.salu | written, self.valu & ~vcc) if is_salu else (self.salu & ~vcc, self.valu | written)
        )
        self._writers[(written, 0) if is_salu else (0, written)] = position


class _Pending:
    """Unfinished writes on all paths. `planned` has the positions before which a repair may put a wait."""

    def __init__(self, graph: Graph, planned: Mapping[int, Violation]) -> None:
        self._instructions, self._planned = graph.program.instructions, planned
        self.exposure = _Exposure(graph)
        self._exposed = solve_sets(graph, self.exposure.run)
        self.uses: dict[Block, list[_Use]] = {}

    def clean(self) -> list[int]:
        return [0, 0]

    def join(self, state: list[int], incoming: list[int]) -> bool:
        merged = [one | other for one, other in zip(state, incoming, strict=True)]
        changed, state[:] = merged != state, merged
        return changed

    def run(self, block: Block, state: list[int]) -> list[int]:
        run = self.advance(block, _Run(self._exposed[block] | self.exposure.by_callers(block), *state), -1)
        self.uses[block] = run.uses
        return [run.salu, run.valu]

    def advance(self, block: Block, run: _Run, exposable: int) -> _Run:
        on_any_path = self._exposed[block] | self.exposure.by_callers(block)
        for position, effect in enumerate(self.exposure.effects[block.start : block.end], block.start):
            if effect is None:
                continue
            kind, reads = self._instructions[position].traits, effect.reads & on_any_path
            run.salu, run.valu = run.salu & effect.kept_salu, run.valu & effect.kept_valu
            if kind & (traits.CALL | traits.INDIRECT):
                reads = -1
            elif kind & traits.SALU and reads:  # a SALU does wait for a VALU's writes, and for all of them
                run.valu &= (VCC if reads & ~VCC else -1) & ~(reads & VCC)
            if reads & (run.salu | run.valu):
                salu, valu = reads & run.salu, reads & run.valu
                run.uses.append(_Use(position, salu, valu, run.producer(salu, valu)))
                if position in self._planned and isinstance(wait := self._planned[position].remedy, Wait):
                    run.salu *= "sa_sdst" not in wait.counts
                    run.valu &= (VCC if "va_sdst" in wait.counts else -1) & ~(VCC * ("va_vcc" in wait.counts))
            on_any_path |= effect.exposes
            run.exposed |= effect.exposes & exposable
            if written := effect.writes & run.exposed:
                run.write(position, written, bool(kind & traits.SALU))
        return run


# An exposed pair, or the registers of one that a SALU or a VALU is writing. Just one of the three is not 0.
_Open = tuple[int, int, int]


class _Tracker:
    """The pair travels from the VALU that read it, so that all three instructions lie on one path.

    Nothing here wears off. A write's distance only carries its position, so that writes to a register travel as one.
    """

    ends_at_unknown_calls = False

    def __init__(self, graph: Graph, pending: _Pending) -> None:
        self._graph, self._pending = graph, pending

    def uses(self, suspects: int) -> list[_Use]:
        uses: list[_Use] = []
        opened: list[Opened] = []
        for block in self._graph.blocks:
            run = self._pending.advance(block, _Run(self._pending.exposure.by_callers(block) & suspects), suspects)
            uses += run.uses
            opened += [(block, thing, distance, block.start) for thing, distance in _left_open(run)]
        return uses + Search(self._graph, self, opened).faults(self._uses_on, lambda _: True)

    def kin(self, thing: _Open) -> int:
        return _pairs(sum(thing))

    def through(self, block: Block, thing: _Open, distance: Distance) -> list[tuple[_Open, Distance]]:
        return _left_open(self._pending.advance(block, _Run(*thing, -distance[1]), 0))

    def _uses_on(self, trail: Trail) -> list[_Use]:
        exposed, salu, valu = trail.thing
        return self._pending.advance(trail.block, _Run(exposed, salu, valu, -trail.distance[1]), 0).uses


def _left_open(run: _Run) -> list[tuple[_Open, Distance]]:
    things = [(3 << bit, 0, 0) for bit in registers.members(run.exposed & _EVEN)]
    things += [(0, 1 << bit, 0) for bit in registers.members(run.salu)]
    things += [(0, 0, 1 << bit) for bit in registers.members(run.valu)]
    return [(thing, (0, 0 if thing[0] else -run.producer(*thing[1:]))) for thing in things]


def _violation(graph: Graph, uses: list[_Use]) -> Violation:
    position, salu, valu = uses[0].position, 0, 0
    for use in uses:
        salu, valu = salu | use.salu, valu | use.valu
    late = {"sa_sdst": salu, "va_sdst": valu & ~VCC, "va_vcc": valu & VCC}
    counters, shared = [name for name, mask in late.items() if mask], max(late.values())
    shared = shared & graph.program.instructions[position].reads or shared
    producers = [use.producer for use in uses if (use.salu | use.valu) & shared]
    producer = max(producers, key=lambda at: (at < position, at))
    shared = shared & graph.program.instructions[producer].writes or shared
    names, needs = registers.describe(shared), " and ".join(f"{name}(0)" for name in counters)
    message = f"{names} is used before its write is done, and a VALU has read it earlier; it needs {needs}"
    remedy = wait_for(dict.fromkeys(counters, 0), graph.program.target)
    return Violation(SGPR_REUSE, position, message, f"uses {names}", producer, f"writes {names}", shared, remedy=remedy)


def _uses_on_any_path(graph: Graph, pending: _Pending) -> list[_Use]:
    solve(graph, pending)
    return [use for uses in pending.uses.values() for use in uses]


def check(graph: Graph) -> Iterator[Violation]:
    if graph.program.target.has(Feature.SGPR_READ_HAZARD):
        pending, suspects = _Pending(graph, {}), 0
        for use in _uses_on_any_path(graph, pending):
            suspects |= _pairs(use.salu | use.valu)
        by_position: dict[int, list[_Use]] = {}
        for use in _Tracker(graph, pending).uses(suspects) if suspects else ():
            by_position.setdefault(use.position, []).append(use)
        yield from (_violation(graph, uses) for uses in by_position.values())


def without_covered(graph: Graph, violations: list[Violation]) -> list[Violation]:
    """For a repair: leaves out those of this rule that the wait for an earlier one mends."""
    own = {one.position: one for one in violations if one.rule.name == SGPR_REUSE.name}
    if len(own) < 2:
        return violations
    needed = {use.position for use in _uses_on_any_path(graph, _Pending(graph, own))} & own.keys() or {min(own)}
    return [one for one in violations if one.rule.name != SGPR_REUSE.name or one.position in needed]
