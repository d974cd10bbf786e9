"""Where gfx12's expert scheduling mode is on."""

from wavesmith.analysis.facts import facts_at
from wavesmith.analysis.graph import Graph
from wavesmith.analysis.hardware_registers import SCHEDULING_MODE, write_to
from wavesmith.analysis.modes import Modes
from wavesmith.isa import traits
from wavesmith.isa.features import Feature


def expert_modes(graph: Graph) -> Modes | None:
    """Any value but 0 turns the checks of va_vdst and vm_vsrc off. None if the code never sets one."""
    if not graph.program.target.has(Feature.EXPERT_SCHEDULING):
        return None
    changes = {}
    for position in graph.positions_with(traits.SETREG):
        instruction = graph.program.instructions[position]
        if (write := write_to(SCHEDULING_MODE, instruction)) and write.offset < 2:
            value = facts_at(graph, position).value_of(instruction.operands[1])
            if value is not None:
                changes[position] = (value & (1 << write.size) - 1) << write.offset & 3
    return Modes(graph, changes) if any(changes.values()) else None
