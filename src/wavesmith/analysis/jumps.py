"""Where jumps and calls through a register go. Each one that is followed may show where others go."""

from __future__ import annotations

from wavesmith.analysis.addresses import pc_offsets
from wavesmith.analysis.graph import ABI_RETURN_ADDRESS, Graph, Jump
from wavesmith.analysis.values.contents import Contents
from wavesmith.analysis.values.possible import Possible
from wavesmith.analysis.values.terms import Term
from wavesmith.isa import registers, traits
from wavesmith.semantics import scalar

_WORD = 0xFFFFFFFF
_LINK = registers.lowest(ABI_RETURN_ADDRESS)


def with_jumps_followed(graph: Graph) -> Graph:
    """Destinations are only ever added, so this ends. It takes a round for each jump that an address is passed over."""
    while True:
        jumps = _Resolver(graph).jumps()
        if jumps == graph.jumps:
            break
        has_grown = any(one.destinations != graph.destinations.get(at, ()) for at, one in jumps.items())
        graph = Graph(graph.program, jumps)
        if not has_grown:
            break
    return graph


def low_word_of_destination(graph: Graph, contents: Contents, position: int) -> Term | None:
    """No program is long enough for two instructions to share the low word of their address."""
    instruction = graph.program.instructions[position]
    following = graph.program.addresses[position] + instruction.size
    words = scalar.destination(instruction, contents.terms, contents.at[position].__getitem__, following)
    return words[0] if words else None


class _Resolver:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._contents = contents = Contents(graph, graph.positions_with(traits.INDIRECT), trusts_callees=True)
        self._possible = Possible(contents)
        self._known: dict[tuple[Term, bool], Jump] = {}
        functions = {entry.position for entry in graph.program.entries if not entry.is_kernel}
        passed = [contents.merged[root].get(_LINK) for root in contents.view.roots if root.start in functions]
        self._return_addresses = {*passed, *contents.return_addresses}

    def jumps(self) -> dict[int, Jump]:
        graph, jumps = self._graph, dict(self._graph.jumps)
        for position in self._contents.at:
            if (word := low_word_of_destination(graph, self._contents, position)) is None:
                continue
            key = word, bool(graph.program.instructions[position].traits & traits.CALL)
            if key not in self._known:
                self._known[key] = self._jump(*key)
            jump, earlier = self._known[key], jumps.get(position, Jump())
            if jump.destinations or earlier.destinations:
                jumps[position] = jump._replace(destinations=tuple(sorted({*jump.destinations, *earlier.destinations})))
            elif jump.is_return and position in graph.unknown_jumps:
                jumps[position] = jump
        return jumps

    def _jump(self, word: Term, is_call: bool) -> Jump:
        values = self._possible.of(word)
        others = values if is_call else values - self._return_addresses
        positions = [self._position(value) for value in others]
        destinations, returns = tuple([at for at in positions if at is not None]), len(others) < len(values)
        return Jump(destinations, None not in positions and not returns, None not in positions and returns)

    def _position(self, value: Term) -> int | None:
        program = self._graph.program
        if value.base is not self._contents.terms.code_base:
            return None
        position = self._graph.position_at(program.addresses[0] + (value.offset - program.addresses[0] & _WORD))
        # An offset that the linker has yet to fill in is 0, and so points back into the code that adds it.
        if position and program.instructions[position - 1].traits & traits.GET_PC:
            return None if any(not one.offset for one in pc_offsets(program.instructions, [position - 1])) else position
        return position
