"""Where gfx12's expert scheduling mode is on."""

from wavesmith.analysis.graph import Graph
from wavesmith.analysis.hardware_registers import SCHEDULING_MODE, write_to
from wavesmith.analysis.modes import Modes
from wavesmith.analysis.values.contents import Contents
from wavesmith.analysis.values.possible import Possible
from wavesmith.isa import traits
from wavesmith.isa.features import Feature


def expert_modes(graph: Graph) -> Modes | None:
    """Any value but 0 turns the checks of va_vdst and vm_vsrc off. None if the code never sets one."""
    if not graph.program.target.has(Feature.EXPERT_SCHEDULING):
        return None
    changes = _changes(graph) if graph.traces is None else graph.traces.scheduling_modes
    return Modes(graph, changes, lambda _: 3) if any(changes.values()) else None


def _changes(graph: Graph) -> dict[int, int]:
    instructions = graph.program.instructions
    writes = {
        position: write
        for position in graph.positions_with(traits.SETREG)
        if (write := write_to(SCHEDULING_MODE, instructions[position])) and write.offset < 2
    }
    values = {position: [write.value] for position, write in writes.items()}
    if from_registers := [position for position, write in writes.items() if write.value is None]:
        contents = Contents(graph, from_registers)
        possible = Possible(contents)
        for position, held in contents.at.items():
            values[position] = [value.range.only for term in held.values() for value in possible.of(term)]
    changes = {}
    for position, write in writes.items():
        known = [(value & (1 << write.size) - 1) << write.offset & 3 for value in values[position] if value is not None]
        if known:
            changes[position] = max(known)
    return changes
