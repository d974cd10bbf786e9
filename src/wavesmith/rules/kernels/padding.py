"""What lies behind the last instruction, where the hardware fetches ahead."""

from __future__ import annotations

from collections.abc import Iterator

from wavesmith.analysis.graph import Graph
from wavesmith.isa import traits
from wavesmith.isa.features import Feature
from wavesmith.rules.rule import Doubt, Rule, Violation

_FETCHED_AHEAD = 3 * 64  # bytes
UNPADDED = Rule(
    "kernel/unpadded-end",
    "The code ends with too little padding for the instruction prefetch",
    f"""The hardware fetches up to three cache lines ahead, and faults if they are not mapped. That depends on what the
    linker and the loader put behind the section. The manual asks for 256 bytes of s_code_end, and this rule for the
    {_FETCHED_AHEAD} that LLVM may stop at. End the section with `.fill 64, 4, 0xbf9f0000`.""",
    'The RDNA 2 manual, "Shader Padding Requirement"; LLVM 21\'s code streamer.',
    Doubt.UNSTATED,
    optional=True,
)
RULES = (UNPADDED,)


def check(graph: Graph) -> Iterator[Violation]:
    program = graph.program
    if not program.entries or not program.target.has(Feature.FETCHES_PAST_END):
        return
    for end in sorted({*program.starts, len(program.instructions)} - {0}):
        last, padding = end - 1, 0
        while last and padding < _FETCHED_AHEAD and program.instructions[last].traits & (traits.FILL | traits.NOP):
            last, padding = last - 1, padding + program.instructions[last].size
        if padding < _FETCHED_AHEAD:
            message = f"{padding} bytes of padding follow the code, and the prefetch may read {_FETCHED_AHEAD}"
            yield Violation(UNPADDED, last, message, found=padding, needed=_FETCHED_AHEAD)
