"""Lowers while assembling. That needs no text, so it works wherever a macro's uses need different switches."""

from bisect import bisect_left
from collections.abc import Iterator

from wavesmith.analysis import graph_of
from wavesmith.analysis.addresses import pc_offsets
from wavesmith.analysis.graph import Graph
from wavesmith.codec import Instruction, codec_for
from wavesmith.isa import traits
from wavesmith.passes.edits import refusal
from wavesmith.passes.schedule import rescheduled
from wavesmith.passes.switches import Step, plan
from wavesmith.source.assembly import Assembly
from wavesmith.source.output import Patch, Patches


def patches_for(assembly: Assembly) -> Patches:
    return dict(patch for program in assembly.programs() for patch in _patches(assembly, graph_of(program)))


def _patches(assembly: Assembly, graph: Graph) -> Iterator[tuple[tuple[str, int], Patch]]:
    program, codec, steps = graph.program, codec_for(graph.program.target), plan(graph)

    def parsed(lines: list[str]) -> list[Instruction]:
        return [codec.parse(line.partition(" ;")[0])[0] for line in lines if line]

    gaps = {at: parsed(step.before) for at, step in steps.items()}
    for position, step in steps.items():
        gaps[position + 1] = parsed(step.after) + gaps.get(position + 1, [])
    _refuse_fixed_offsets(assembly, graph, sorted(at for at, added in gaps.items() if added))
    for position, statement in rescheduled(graph, lambda at: gaps.get(at, ()), lambda at: False):
        steps.setdefault(position, Step()).statement = statement
    for position, step in steps.items():
        section, offset = assembly.place_of(program.addresses[position])
        index, origin = section.statement_at(offset), section.origin_at(offset)
        if origin.offset or (
            (step.after or isinstance(step.statement, str))
            and section.size_at(index) > program.instructions[position].size
        ):
            raise refusal(origin, "a bank switch has to go inside this line's data; split the line")
        new = [step.statement] if isinstance(step.statement, str) else []
        before, own, after = (b"".join(one.code for one in parsed(lines)) for lines in (step.before, new, step.after))
        yield (section.name, index), Patch(before, None if step.statement is None else own, after)


def _refuse_fixed_offsets(assembly: Assembly, graph: Graph, gaps: list[int]) -> None:
    program = graph.program
    # An instruction, the position up to which a symbol would not help, and the one that it counts bytes to.
    spans = [
        (at, at, goal)
        for at, (goal, *_) in graph.destinations.items()
        if not program.instructions[at].traits & traits.INDIRECT
    ]
    spans += [(at, at, len(program.instructions)) for at in graph.branches_to_end]
    for one in pc_offsets(program.instructions, graph.positions_with(traits.GET_PC)):
        goal = program.addresses.first_from(program.addresses[one.anchor] + one.offset)
        spans.append((one.low, one.anchor - 1, goal))
    for position, start, goal in spans:
        section, offset = assembly.place_of(program.addresses[position])
        low, high = sorted((start, position if offset in section.symbolic else goal))
        if bisect_left(gaps, low + 1) != bisect_left(gaps, high + 1):
            cause = (
                "a bank switch goes inside the distance that this counts; use a label, or run `wavesmith lower` first"
            )
            raise refusal(section.origin_at(offset), cause)
