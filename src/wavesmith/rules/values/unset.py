"""Reads of registers that neither the launch nor the code has set."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator

from wavesmith.analysis.graph import Block, Graph
from wavesmith.analysis.paths import Distance, Opened, Search, can_run, route_of
from wavesmith.isa import registers
from wavesmith.isa.descriptor import Descriptor
from wavesmith.isa.entry import preset_registers, supplies
from wavesmith.isa.features import Feature
from wavesmith.rules.rule import Doubt, Rule, Violation
from wavesmith.rules.values.written import Body

_SOURCE = 'AMDGPUUsage, "Initial Kernel Execution State"; the ISA manuals, on a wave\'s initial state.'
UNSET = Rule(
    "value/unset-register",
    "A register that nothing wrote reaches a store, an address or a branch",
    """A wave starts with only the registers that its descriptor asks for. The others hold what an earlier wave left,
    which is often zero in a test and something else in production. No path from the kernel's entry writes this one.
    Write it first. If a setting of the descriptor would supply it, the message names that. A new user SGPR moves the
    workgroup ids up.

    Reads that compilers make of unset registers on purpose are left out: the rest of a partial write, one side of a
    select, spare words of a tuple, and saves. Functions, and code with no descriptor, are not checked.""",
    _SOURCE,
)
UNSET_ON_A_PATH = Rule(
    "value/unset-on-some-path",
    "A register is written on some paths only, and reaches a store, an address or a branch",
    """The path in the finding comes from the kernel's entry with no write of the register, and the scalar code does not
    rule it out. The first round of a loop counts, so a sum that nothing cleared is reported here. The arguments may
    still never choose that path. Write the register before the paths part.

    A write under EXEC counts for all lanes, even where a branch skips it because no lane is active.""",
    _SOURCE,
    Doubt.UNSTATED,
)
RULES = (UNSET, UNSET_ON_A_PATH)
_Arrival = tuple[int, tuple[int, ...]]  # registers that are still unset at a block, and the branches on the way there


def check(graph: Graph) -> Iterator[Violation]:
    found: dict[tuple[int, str], Violation] = {}  # kernels may share code
    for entry in graph.program.entries:
        if entry.descriptor and entry.position < len(graph.program.instructions):
            for one in _in_kernel(graph, graph.block_of(entry.position), entry.descriptor):
                found.setdefault((one.position, one.rule.name), one)
    return iter(found.values())


def _unset_at_entry(graph: Graph, descriptor: Descriptor) -> int:
    unset = registers.VECTOR | registers.SGPRS | registers.VCC | registers.M0 | registers.SCC
    if descriptor.target.has(Feature.WORKGROUP_IDS_IN_TTMPS):
        unset |= registers.span("ttmp", 7)  # the others may come from a trap handler
    if (offset := descriptor.accum_offset) is not None:
        # A VGPR from there on is an AGPR by another name, and either name may have written it.
        beyond = (graph.derived(_all_registers) & registers.VGPRS) >> registers.FILE_BASES["v"] + offset
        if descriptor.vector_registers > offset:
            unset &= ~(beyond << registers.FILE_BASES["v"] + offset)
            unset &= ~(beyond << registers.FILE_BASES["a"] & registers.AGPRS)
    return unset & ~preset_registers(descriptor)


def _all_registers(graph: Graph) -> int:
    return graph.registers_in(graph.blocks)


def _in_kernel(graph: Graph, first: Block, descriptor: Descriptor) -> Iterator[Violation]:
    body = Body(graph, first, _unset_at_entry(graph, descriptor))
    if suspects := body.suspects():
        yield from _judged(graph, body, suspects, descriptor)


def _judged(
    graph: Graph, body: Body, suspects: list[tuple[int, int, int]], descriptor: Descriptor
) -> Iterator[Violation]:
    """Most suspects lie on no path that can be taken, which is quicker to show than where their values go."""
    from wavesmith.rules.values.flows import FLOWS, unset_among

    flows = FLOWS.of([graph.program.instructions[position] for position, _, _ in suspects])
    reads = {one[0]: unset for one, own in zip(suspects, flows, strict=True) if (unset := unset_among(own, one[2]))}
    possible = {at: reads[at] for at, never, _ in suspects if at in reads and not never & reads[at]}
    arrivals = _arrivals(graph, body, possible) if possible else {}
    suspects = [
        (at, never, maybe)
        for at, never, maybe in suspects
        if at in reads and (at not in possible or _paths_to(graph, arrivals, at, possible[at]))
    ]
    if not suspects:
        return
    from wavesmith.rules.values.demand import Demand

    harmful = Demand(graph, body, {position for position, _, _ in suspects}).harmful
    doubtful: dict[int, int] = {}
    for position, never, maybe in suspects:
        if certain := unset_among(harmful[position], never):
            if can_run(graph, position):
                yield _never_written(position, certain, descriptor)
        elif unset := unset_among(harmful[position], maybe):
            doubtful[position] = unset
    if not doubtful.keys() <= possible.keys():
        arrivals = _arrivals(graph, body, doubtful)
    for position, mask in doubtful.items():
        if paths := _paths_to(graph, arrivals, position, mask):
            unset = sum({group & mask for group, _ in paths}) if graph.block_of(position) is not body.first else mask
            names = registers.describe(unset)
            message = f"{names} is read, and on some path nothing has written it"
            yield Violation(UNSET_ON_A_PATH, position, message, f"reads {names}", registers=unset, branches=paths[0][1])


def _never_written(position: int, unset: int, descriptor: Descriptor) -> Violation:
    names = registers.describe(unset)
    message = f"{names} is read, and nothing has written it"
    has_ttmps = descriptor.target.has(Feature.WORKGROUP_IDS_IN_TTMPS)
    if has_ttmps and unset.bit_count() == 1 and unset & registers.span("s", descriptor["user_sgpr_count"], 3):
        message += "; on this target the workgroup ids are in ttmp9 and ttmp7"
    elif changes := supplies(descriptor, unset):
        setting, value, preset = changes[0]
        message += f"; `.amdhsa_{setting} {value}` would put {preset.meaning.value} there"
    elif unset & registers.span("v", 1, descriptor["system_vgpr_workitem_id"]):
        message += "; on this target the work-item ids are packed in v0"
    return Violation(UNSET, position, message, f"reads {names}", registers=unset)


class _StillUnset:
    """A thing is a set of registers that the same blocks write, so it ends all at once."""

    ends_at_unknown_calls = True

    def __init__(self, body: Body) -> None:
        self._writes = body.writes

    def through(self, block: Block, thing: int, distance: Distance) -> Iterable[tuple[int, Distance]]:
        return [] if thing & self._writes.get(block, 0) else [(thing, distance)]

    def kin(self, thing: int) -> Hashable:
        return thing


def _paths_to(graph: Graph, arrivals: dict[Block, list[_Arrival]], position: int, unset: int) -> list[_Arrival]:
    return [one for one in arrivals.get(graph.block_of(position), ()) if one[0] & unset]


def _arrivals(graph: Graph, body: Body, reads: dict[int, int]) -> dict[Block, list[_Arrival]]:
    wanted: dict[Block, int] = {}
    everywhere = 0
    for position, mask in reads.items():
        block = graph.block_of(position)
        wanted[block] = wanted.get(block, 0) | mask
        everywhere |= mask
    groups = [everywhere]
    for writes in dict.fromkeys(mask & everywhere for mask in body.writes.values()):
        groups = [part for group in groups for part in (group & writes, group & ~writes) if part]
    first = body.first
    opened: list[Opened] = [(first, group, (), first.start) for group in groups if not group & body.writes[first]]
    search = Search(graph, _StillUnset(body), opened, body.skips)
    suspects = [trail for trail in search.on_any_path if trail.thing & wanted.get(trail.block, 0)]
    arrivals: dict[Block, list[_Arrival]] = {first: [(everywhere, ())]}
    # The quick search rules out most, and then the thorough one is never set up.
    left = {one.thing for one in search.on_taken_paths(suspects, False) if one.thing & wanted.get(one.block, 0)}
    for trail in search.on_taken_paths([one for one in suspects if one.thing in left], is_thorough=True):
        arrivals.setdefault(trail.block, []).append((trail.thing, route_of(trail)))
    return arrivals
