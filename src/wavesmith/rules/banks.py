"""The mode that picks the banks of VGPRs, against what the code around it expects."""

import re
from collections.abc import Container, Iterator

from wavesmith.analysis.banks import BANKS_IN_MODE, bank_modes, describe_mode, mode_after, switch, write_to_banks
from wavesmith.analysis.graph import Graph
from wavesmith.analysis.modes import Modes
from wavesmith.isa import registers, traits
from wavesmith.isa.features import Feature
from wavesmith.isa.operand_kinds import OperandKind
from wavesmith.rules.rule import Doubt, Insert, Replace, Rule, Violation

_LLVM = "LLVM 22's pass that lowers the encoding of VGPRs"
HIGH_BYTE = Rule(
    "bank/wrong-high-byte",
    "The high byte of s_set_vgpr_msb is not the mode before it",
    """The low byte is the new mode and the high byte the old one. A trap handler takes the old mode from there to work
    out the registers of the instruction before the switch. Normal execution ignores it.""",
    "LLVM pull requests 165035 and 191352.",
    Doubt.ONLY_LLVM,
    routine=True,
)
JOIN = Rule(
    "bank/modes-disagree",
    "An instruction is reached under modes that give it different registers",
    """Its text names one set of registers, and which are used depends on the path. Set the mode after the join, or
    make it the same on all paths. The other rules take the highest of the modes.""",
    f"{_LLVM}, which ends every block in mode 0.",
)
AT_CALL = Rule(
    "bank/mode-at-call",
    "A call, return or indirect jump happens with a mode other than 0",
    "Functions are compiled to start and to return in mode 0, so the code on the other side uses the wrong registers.",
    f"{_LLVM}.",
)
LOST = Rule(
    "bank/mode-lost",
    "An instruction depends on a mode that a write to MODE has replaced",
    """The banks are bits 12 to 19 of MODE, and on gfx1250 s_setreg takes them from its value whichever field it
    names. Put them into the constant, or follow the write with s_nop 0 and a switch.""",
    "LLVM pull requests 174681 and 186491, and 218941, which is not merged.",
    Doubt.UNSTATED,
)
COMMENT = Rule(
    "bank/comment-mismatch",
    "A comment such as /*v265*/ names another register than the mode gives",
    """The assembler ignores the comment. Either it is stale, or the operand takes its bank from another field of the
    mode than the author thought: the data of a store, for one, takes src1.""",
    "ROCm/rocm-systems pull request 9346.",
    Doubt.UNSTATED,
)
RULES = (HIGH_BYTE, JOIN, AT_CALL, LOST, COMMENT)

_COMMENTED = r"/\*\s*v\[?(\d{1,4})[\d:\]]*(?:\.[lh])?\s*\*/|\b(v\d+\b|v\[)"


def check(graph: Graph, selected: Container[str]) -> Iterator[Violation]:
    if not graph.program.target.has(Feature.VGPR_BANKS):
        return
    modes = bank_modes(graph)
    yield from _high_bytes(graph, modes)
    yield from _joins(graph, modes)
    for position in graph.positions_with(traits.CALL | traits.INDIRECT):
        if mode := max(modes.at(position)):
            yield Violation(AT_CALL, position, f"control leaves here with the mode {describe_mode(mode)}")
    for position in graph.positions_with(traits.SETREG):
        yield from _lost(graph, position, max(modes.at(position)))
    if COMMENT.name in selected:
        yield from _comments(graph)


def _high_bytes(graph: Graph, modes: Modes) -> Iterator[Violation]:
    instructions, switches = graph.program.instructions, graph.positions_with(traits.SET_BANKS)
    if not (wrong := [at for at in switches if instructions[at].immediate >> 8 not in modes.at(at)]):
        return
    # After a write to MODE, LLVM puts the mode of the last switch into the high byte.
    intended = Modes(graph, {at: instructions[at].immediate & 0xFF for at in switches})
    for position in wrong:
        (old, new), actual = divmod(instructions[position].immediate, 256), max(modes.at(position))
        if old not in intended.at(position):
            message = f"the high byte says that the mode was {old:#x}, and it was {actual:#x}"
            yield Violation(HIGH_BYTE, position, message, remedy=Replace((switch(actual, new),)))


def _joins(graph: Graph, modes: Modes) -> Iterator[Violation]:
    instructions = graph.program.instructions
    for start, end, values in modes.runs():
        for position in range(start, end) if len(values) > 1 else ():
            if len(own := sorted({mode & instructions[position].mode_mask for mode in values})) > 1:
                first, second = (instructions[position].in_mode(mode) for mode in own[:2])
                used = [one.touches for one in (first, second)]
                names = [registers.describe(one & ~other) for one, other in (used, used[::-1])]
                listed = " and ".join(f"{mode:#x}" for mode in sorted(values))
                message = f"the paths that lead here have the modes {listed}"
                yield Violation(JOIN, position, message + f", so it uses {names[0]} or {names[1]}" * all(names))
                break


def _lost(graph: Graph, position: int, before: int) -> Iterator[Violation]:
    instructions = graph.program.instructions
    write, after = write_to_banks(instructions[position]), mode_after(instructions[position])
    # A narrow write has no other use for those bits of its constant, so they are meant.
    if write is None or (after and write.size <= BANKS_IN_MODE) or (after is None and not before):
        return
    for later, instruction in graph.onward(position):
        if mode_after(instruction) is not None:
            return
        if instruction.mode_mask & (before if after is None else before ^ after):
            message = f"the mode was {describe_mode(before)} before the write to MODE, which replaces it"
            needs_gap = later == position + 1 and graph.program.target.has(Feature.SETREG_REPLACES_BANKS)
            remedy = Insert(("s_nop 0",) * needs_gap + (switch(before, before),))
            yield Violation(LOST, later, message, "depends on the mode", position, "writes MODE", remedy=remedy)
            return


def _comments(graph: Graph) -> Iterator[Violation]:
    program = graph.program
    for position in graph.positions_of({one for one in graph.distinct if one.mode_mask}) if program.origin_at else ():
        origin, instruction = program.origin(position), program.instructions[position]
        if origin is None or "/*" not in origin.text:
            continue
        actual = [one.first_vgpr for one in instruction.operands if one.kind is OperandKind.VGPR]
        tokens = re.findall(_COMMENTED, re.split(";|//", origin.text)[0])
        is_aligned, index = sum(bool(written) for _, written in tokens) == len(actual), -1
        for claimed, written in tokens:
            index += bool(written)
            if claimed and index >= 0 and int(claimed) not in (actual[index : index + 1] if is_aligned else actual):
                real = f"v{actual[index]}" if is_aligned else "no such register"
                yield Violation(COMMENT, position, f"the comment says v{claimed}, and the mode gives {real}")
                break
