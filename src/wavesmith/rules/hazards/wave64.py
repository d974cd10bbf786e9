"""RDNA 3 runs a wave64 instruction as two halves. Both hazards of that take three instructions, so they are no rows."""

from __future__ import annotations

from collections.abc import Iterator

from wavesmith.analysis.dataflow import solve
from wavesmith.analysis.graph import CONTROL, Block, Graph
from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.isa.features import Feature
from wavesmith.isa.registers import EXEC, SGPRS, TTMPS, VCC, VECTOR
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
    """The next read of it may see the old value. LLVM waits for the write at once, or at the latest before the next
    instruction that reads any SGPR, and this rule asks for the same.""",
    LLVM,
)
RULES = (PARTIAL_FORWARDING, MASK_WRITE)

_MASKS = SGPRS | VCC | TTMPS
_BETWEEN_WRITES, _BEFORE_READ = 2, 4  # VALUs
_LONGEST_SEARCH = 200  # instructions, on all paths together


def check(graph: Graph) -> Iterator[Violation]:
    target = graph.program.target
    if target.wave == 64 and target.has(Feature.WAVE64_FORWARDING_HAZARDS):
        masks = _Masks(graph)
        solve(graph, masks)
        yield from (violation for found in masks.found.values() for violation in found)
        readers = {one for one in graph.distinct if one.traits & traits.VALU and len(_vector_sources(one)) > 1}
        for position in graph.positions_of(readers):
            if (producer := _split_producer(graph, position)) is not None:
                message = "its sources were written on both sides of a write to EXEC; it needs va_vdst(0)"
                remedy, note = wait_for({"va_vdst": 0}, target), "writes one source before EXEC changes"
                yield Violation(PARTIAL_FORWARDING, position, message, "", producer, note, remedy=remedy)


def _vector_sources(instruction: Instruction) -> frozenset[int]:
    return frozenset(one.reads for one in instruction.operands if one.reads & VECTOR)


def _split_producer(graph: Graph, reader: int) -> int | None:
    """Walk back from the reader: to a source's write, then a write to EXEC, then another source's write."""
    instructions = graph.program.instructions
    # A position, the sources whose write is not yet met, the VALUs passed, those before the later write, and EXEC.
    paths: list[tuple[int, frozenset[int], int, int | None, bool]]
    paths = [(at, _vector_sources(instructions[reader]), 0, None, False) for at in graph.before(reader)]
    for _ in range(_LONGEST_SEARCH):
        if not paths:
            break
        position, unmet, valus, later, has_changed = paths.pop()
        instruction = instructions[position]
        if (step := until_valus_drain(instruction)) == FAR or valus > (
            _BEFORE_READ if later is None else later + 1 + _BETWEEN_WRITES
        ):
            continue
        if step and (met := {source for source in unmet if source & instruction.writes}):
            if has_changed:
                return position
            unmet, later = unmet - met, valus if later is None else later
        has_changed |= bool(later is not None and instruction.traits & traits.SALU and instruction.writes & EXEC)
        paths += [(at, unmet, valus + step, later, has_changed) for at in graph.before(position)]
    return None


def _mask_read_by(instruction: Instruction) -> int:
    if instruction.traits & traits.VALU and instruction.traits & (traits.SELECT | traits.CARRY_IN | traits.DIV_FMAS):
        return (VCC if instruction.traits & traits.DIV_FMAS else instruction.registers("src2")) & _MASKS
    return 0


class _Masks:
    """The SGPRs that were read as a mask, and not written since."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.found: dict[Block, list[Violation]] = {}

    def clean(self) -> list[int]:
        return [0]

    def join(self, state: list[int], incoming: list[int]) -> bool:
        changed = bool(incoming[0] & ~state[0])
        state[0] |= incoming[0]
        return changed

    def run(self, block: Block, state: list[int]) -> list[int]:
        program, masks = self._graph.program, state[0]
        found = self.found[block] = []
        for position, instruction in enumerate(program.instructions[block.start : block.end], block.start):
            shared = instruction.writes & masks
            if shared and instruction.traits & (traits.SALU | traits.VALU) and not instruction.traits & CONTROL:
                counter = "sa_sdst" if instruction.traits & traits.SALU else "va_vcc" if shared & VCC else "va_sdst"
                if position + 1 < len(program.instructions) and not self._is_awaited(position, counter):
                    names = registers.describe(shared)
                    message = f"{names} was read as a mask and has just been rewritten; that needs {counter}(0)"
                    remedy = wait_for({counter: 0}, program.target)
                    found.append(
                        Violation(
                            MASK_WRITE, position + 1, message, "", position, f"writes {names}", shared, remedy=remedy
                        )
                    )
            masks = masks & ~instruction.writes | _mask_read_by(instruction)
        return [masks]

    def _is_awaited(self, position: int, counter: str) -> bool:
        for _, instruction in self._graph.onward(position):
            if waits_for_alu(instruction, counter):
                return True
            if instruction.reads & _MASKS or instruction.traits & CONTROL:
                break
        return False
