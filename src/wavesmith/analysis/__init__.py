"""What holds at each place in a program: its control-flow graph, and the driver that runs analyses over it."""

from wavesmith.analysis.graph import Graph
from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.isa.features import Feature
from wavesmith.program import Program


def graph_of(program: Program) -> Graph:
    """On a target with register banks, the graph has a program of its own, with the real registers."""
    graph = Graph(program, {})
    if graph.traits & traits.INDIRECT:
        from wavesmith.analysis.jumps import with_jumps_followed

        graph = with_jumps_followed(graph)
    if program.target.has(Feature.VGPR_BANKS):
        from wavesmith.analysis.banks import with_banks

        if (real := with_banks(graph)).instructions != program.instructions:
            return Graph(real, graph.jumps)
    return graph


def with_real_registers(program: Program) -> list[Instruction]:
    """For a listing, which needs no graph on the other targets."""
    has_banks = program.instructions and program.target.has(Feature.VGPR_BANKS)
    return graph_of(program).program.instructions if has_banks else program.instructions
