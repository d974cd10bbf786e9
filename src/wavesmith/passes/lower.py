"""Writes portable conversions and v256 and up in the form that the hardware and llvm-mc take."""

from __future__ import annotations

import re
from collections.abc import Iterator

from wavesmith.analysis.graph import Graph
from wavesmith.codec import Instruction
from wavesmith.codec.conversions import parts_of
from wavesmith.errors import Error, Use
from wavesmith.isa.operand_kinds import OperandKind
from wavesmith.passes.draft import Draft
from wavesmith.passes.edits import Deleted, Edits, FileLine, NewStatement, refusal
from wavesmith.passes.switches import Step, plan
from wavesmith.program import Origin
from wavesmith.source.symbols import VGPR_COUNT
from wavesmith.source.text import origin_of

_VGPRS = re.compile(r"/\*.*?\*/|\bv(?:(\d+)\b|\[([^\]]*)\])(\.[lh])?")
_BANK_COMMENT = re.compile(r"v(?:\d+|\[\d+:\d+\])(?:\.[lh])? /\*(.*?)\*/")
_COUNT_SET = re.compile(rf"(?:(?:\.set\s+|\.equ\s+)?{re.escape(VGPR_COUNT)})?")
_REPEATS = (".rept", ".rep", ".irp", ".irpc")

# The lines to put before a line, its new statement, and the lines to put after it.
_Need = tuple[tuple[str, ...], NewStatement | None, tuple[str, ...]]


def lower(draft: Draft) -> Draft:
    """A line of a macro is lowered in place if all its uses need the same. If not, those uses are written out."""
    if not any(section.unlowered or section.conversions for section in draft.assembly.sections):
        return draft
    draft = _with_counts_spelt(draft)
    while True:
        needs: dict[FileLine, list[tuple[Origin, _Need]]] = {}
        for origin, need in (found for graph in draft.graphs for found in _needs(draft, graph)):
            needs.setdefault(origin[:2], []).append((origin, need))
        if not (
            mixed := [origin for uses in needs.values() if len({need for _, need in uses}) > 1 for origin, _ in uses]
        ):
            break
        draft = _written_out(draft, mixed)
    edits = Edits()
    for (origin, (before, statement, after)), *_ in needs.values():
        if before or after or statement is not None:
            edit = edits.at(origin)
            edit.before, edit.statement, edit.after = list(before), statement, list(after)
    return draft.revised(edits)


def _with_counts_spelt(draft: Draft) -> Draft:
    """Lowered text names no VGPR above v255, so the symbol that counts them would make a descriptor too small."""
    readings: dict[FileLine, tuple[Origin, set[int]]] = {}
    for place, count in draft.assembly.vgpr_counts:
        origin = origin_of(place)
        readings.setdefault(origin[:2], (origin, set()))[1].add(count)
    edits = Edits()
    for origin, counts in readings.values():
        if max(counts) > 256:
            old = draft.statement(origin)
            kept = _COUNT_SET.match(old)
            assert kept
            new = kept[0] + old[kept.end() :].replace(VGPR_COUNT, str(max(counts)))
            if len(counts) > 1 or new == old:
                raise refusal(
                    origin, f"once lowered, {VGPR_COUNT} would not count v256 and up; give the number instead"
                )
            edits.at(origin, "the symbol would miss v256 and up").statement = new
    return draft.rewritten(edits) if edits else draft


def _needs(draft: Draft, graph: Graph) -> Iterator[tuple[Origin, _Need]]:
    program, idle = graph.program, Step()
    steps = plan(graph) if program.unlowered else {}
    for position, address in enumerate(program.addresses):
        section, offset = draft.assembly.place_of(address)
        origin, step = section.origin_at(offset), steps.get(position, idle)
        if origin.offset:
            if step is not idle:
                raise refusal(origin, "a bank switch has to go inside this line's data; split the line")
            continue
        statement = step.statement
        if offset in section.conversions:
            name, operands, _ = parts_of(draft.statement(origin))
            is_plain = "\\" not in name and operands
            statement = (
                section.conversions[offset].format(operands) if is_plain else str(program.instructions[position])
            )
        if address in program.unlowered and statement is not Deleted.STATEMENT:
            statement = _in_banks(statement or draft.statement(origin), program.instructions[position])
            if statement is None and offset in section.symbolic:
                raise refusal(origin, "to be lowered, a line with a label must spell its VGPRs as vN or v[...]")
            statement = statement or str(program.instructions[position])
        yield origin, (tuple(step.before), statement, tuple(step.after))


def _in_banks(statement: str, instruction: Instruction) -> str | None:
    """With the low eight bits of each VGPR's number. None if the registers are not all there to see."""
    vectors = [operand for operand in instruction.operands if operand.kind is OperandKind.VGPR]
    if sum(not found[0].startswith("/") for found in _VGPRS.finditer(statement)) != len(vectors):
        return None

    def lowered(found: re.Match[str]) -> str:
        if found[0].startswith("/") or not (base := (operand := vectors.pop(0)).first_vgpr & ~0xFF):
            return found[0]
        ends, half = (found[1] or found[2]).split(":"), found[3] or ""
        if not all(end.strip().isdigit() for end in ends):
            return f"v[{':'.join(f'{end.rstrip()}-{base}' for end in ends)}]{half}"
        first = operand.first_vgpr - base
        return (f"v[{first}:{first + operand.width - 1}]" if ends[1:] else f"v{first}") + f"{half} /*{found[0]}*/"

    return _VGPRS.sub(lowered, statement)


def _outermost(origin: Origin) -> Use | None:
    return next((use for use in reversed(origin.uses) if not use.is_include), None)


def _written_out(draft: Draft, mixed: list[Origin]) -> Draft:
    """Each use that leads to one of these lines becomes its instructions, provided that the code stays the same."""
    cause = "its uses must be lowered in different ways, and cannot be written out; `wavesmith asm` takes it as it is"
    bodies: dict[Use | None, list[str]] = {_outermost(origin): [] for origin in mixed}
    for program in (graph.program for graph in draft.graphs):
        for position, instruction in enumerate(program.instructions):
            origin = program.origin(position)
            if origin and (use := _outermost(origin)) in bodies:
                section, offset = draft.assembly.place_of(program.addresses[position])
                if use is None or offset in section.symbolic:
                    raise refusal(mixed[0], cause)
                text, is_named = str(instruction), offset in section.unlowered
                bodies[use].append(_BANK_COMMENT.sub(r"\1", text) if is_named else text)
    edits = Edits()
    for use in filter(None, bodies):
        file = draft.files.open(use.file)
        for line in range(use.line, _last_line(file.statements, use) + 1):
            edits.at(Origin(use.file, line, file.lines[line - 1])).statement = Deleted.STATEMENT
        edits.at(Origin(use.file, use.line, use.text), "its uses need different lowering").before = bodies[use]
    try:
        written = draft.rewritten(edits)
        if _code(written) == _code(draft):
            return written
    except Error:
        pass  # it set a symbol or a label that the rest needs
    raise refusal(mixed[0], cause)


def _last_line(statements: list[str], use: Use) -> int:
    depth = 0
    for line, statement in enumerate(statements[use.line - 1 :] if use.name in _REPEATS else (), use.line):
        word = "".join(statement.lower().split()[:1])
        depth += (word in _REPEATS) - (word == ".endr")
        if not depth:
            return line
    return use.line


def _code(draft: Draft) -> object:
    bits = [[instruction.bits for instruction in graph.program.instructions] for graph in draft.graphs]
    return bits, [section.data for section in draft.assembly.sections]
