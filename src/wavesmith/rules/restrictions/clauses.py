"""The length and the members of an s_clause."""

from __future__ import annotations

from collections.abc import Iterator

from wavesmith.analysis.graph import Graph
from wavesmith.isa import traits
from wavesmith.rules.restrictions.sites import judged
from wavesmith.rules.rule import Doubt, Replace, Rule, Violation

_MANUALS = 'The manuals of RDNA 1 to 4 and CDNA 5, "Instruction Clauses" and S_CLAUSE'
_REMEDY = """A clause only steers the arbiter, so `fix` ends it earlier. If fewer than two instructions are left,
    s_nop 0 takes the place of s_clause."""
MEMBER = Rule(
    "encoding/clause-member",
    "An s_clause covers an instruction that may not stand in it",
    f"""s_clause N covers the next N + 1 instructions. The first gives the clause its type, and the others must have
    that type. Otherwise the result is undefined, and gfx1250 traps. The types are scalar memory, LDS, VALU, and flat
    and non-flat vector memory. From gfx1030 until gfx1250, loads, stores and atomics of vector memory are types apart.
    On gfx11 so are image loads, stores, atomics, samples and ray intersections. On gfx1010 to gfx1012, an image
    instruction that lists its address registers (NSA) has unpredictable results in any clause.

    Any clause may hold s_nop and s_set_vgpr_msb, though not first. So it may s_sleep before gfx12, and waits for
    counters from gfx12 on. None may hold another scalar ALU instruction, a branch, s_endpgm, an export, GDS, an
    interpolation, a tensor instruction or s_dcache_inv. A WMMA with block scales counts as two, and may not come
    last.

    {_REMEDY}""",
    f'{_MANUALS}; CDNA 5\'s "Clauses and WMMA with block-scale". s_set_vgpr_msb is allowed as LLVM 22 emits it. '
    "LLVM's feature nsa-clause-bug.",
)
DISPUTED = Rule(
    "encoding/clause-alu-wait",
    "An s_clause covers s_delay_alu, s_wait_alu or s_wait_idle",
    f"""The manuals list s_delay_alu among what a clause may hold, and call it illegal there on its own page. From
    gfx12 on they allow the waits for counters, and do not name these two. Put it before s_clause. {_REMEDY}""",
    f"{_MANUALS}, and S_DELAY_ALU.",
    Doubt.UNCONFIRMED,
)
LENGTH = Rule(
    "encoding/clause-length",
    "An s_clause covers fewer than 2 instructions, or more than 63",
    f"The low six bits of the operand hold the length less one, and must lie between 1 and 62. {_REMEDY}",
    f"{_MANUALS}.",
)
LONG = Rule(
    "encoding/long-clause",
    "An s_clause covers more than 32 instructions",
    f"""The manuals allow 63. LLVM stops at 32 on RDNA 3 and 4, since a longer clause of stores was seen to hang a
    gfx11 GPU. {_REMEDY}""",
    "LLVM pull request 81287; rocMLIR pull request 1271.",
    Doubt.UNCONFIRMED,
)
RULES = (MEMBER, DISPUTED, LENGTH, LONG)
TRAITS = traits.CLAUSE


def check(graph: Graph) -> Iterator[Violation]:
    from wavesmith.analysis import clauses  # most code has none

    instructions, target = graph.program.instructions, graph.program.target
    longest = clauses.longest_safe(target)
    for position, length in judged(graph, TRAITS, clauses.length_of):
        clause, members = instructions[position], clauses.members_of(instructions, position)
        found: dict[Rule, tuple[str, int | None]] = {}
        for breach in clauses.breaches(clause, members, target):
            message = f"{members[breach.member].opcode.base} {breach.reason}"
            found.setdefault(DISPUTED if breach.is_disputed else MEMBER, (message, position + 1 + breach.member))
        if not clauses.SHORTEST <= length <= clauses.LONGEST:
            found[LENGTH] = f"a clause must have {clauses.SHORTEST} to {clauses.LONGEST} instructions", None
        elif length > longest:
            found[LONG] = f"a clause of more than {longest} instructions may hang {target.name}", None
        for rule, (message, member) in found.items():
            operand = clauses.operand_for(clause, members, target)
            # s_nop keeps the wait state and the addresses that s_clause made.
            remedy = Replace(("s_nop 0" if operand is None else f"s_clause {operand:#x}",))
            note = f"covers {length} instruction{'s' * (length > 1)}"
            yield Violation(rule, position, message, note, member, "is in the clause", remedy=remedy)
