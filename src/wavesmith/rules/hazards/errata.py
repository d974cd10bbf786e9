"""The hazards of gfx10. Its manuals ask for next to none, so most are errata that only the compilers record."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import permutations

from wavesmith.codec import Instruction
from wavesmith.codec.waits import counts_of
from wavesmith.isa import errata, registers, traits
from wavesmith.isa.features import Feature
from wavesmith.isa.layouts import layout_of
from wavesmith.isa.memory import STORE_WAIT, invalidated_by
from wavesmith.isa.registers import EXEC, EXECZ, HWREGS, SCALAR
from wavesmith.rules.hazards.row import (
    FAR,
    Always,
    Clock,
    Hazard,
    Producer,
    Select,
    Side,
    reads,
    waits_for_alu,
    writes,
)
from wavesmith.rules.hazards.scalar import LLVM
from wavesmith.rules.rule import Doubt, Filler, Rule

_ACO = "the hazard pass of Mesa's compiler ACO"
_BOTH = f"{LLVM[:-1]}; {_ACO}."

MEMORY_SOURCE = Rule(
    "hazard/memory-to-scalar-write",
    "A scalar instruction overwrites an SGPR, M0 or EXEC that a vector memory or LDS instruction may not have read yet",
    """The memory instruction may then run with the new address, descriptor or mask. Any VALU between the two is enough,
    and so is a wait for vm_vsrc(0), or one s_waitcnt for 0 on all its counters.""",
    _BOTH,
)
FINISHED_SOURCE = Rule(
    "hazard/finished-memory-to-scalar-write",
    "A scalar instruction overwrites a source of a memory instruction, with only a wait for its own counter between",
    f"""LLVM takes an s_waitcnt to end {MEMORY_SOURCE.name} only if all its counters are 0. An instruction that has
    finished has read its sources, and ACO asks for no more.""",
    _BOTH,
    Doubt.COVERED,
)
SAVED_EXEC = Rule(
    "hazard/memory-to-saveexec",
    "s_and_saveexec or its like changes EXEC, which a vector memory or LDS instruction may not have read yet",
    f"""This is {MEMORY_SOURCE.name} for an instruction that does not name EXEC. ACO waits here. LLVM looks only at the
    named destination, so its own code has this throughout.""",
    _BOTH,
    Doubt.UNCONFIRMED,
    optional=True,
)
SCALAR_LOAD_SOURCE = Rule(
    "hazard/scalar-memory-to-valu-write",
    "A VALU overwrites an SGPR that a scalar memory instruction may not have read yet",
    """The access may go to the new address. A wait for lgkmcnt(0) between the two is enough, and so is any SALU that
    computes, such as s_mov_b32 null, 0. s_nop, branches and the other instructions of the SOPP format are not.""",
    _BOTH,
)
EXEC_SOURCE = Rule(
    "hazard/exec-read-to-valu-write",
    "A VALU writes EXEC after an instruction of another unit has read it",
    """The reader may see the new mask. A wait for sa_sdst(0) between the two is enough, and so is a VALU that writes a
    lane mask: a compare, or one with a carry out. Memory instructions and branches on EXEC count as readers.""",
    _BOTH,
)
ACROSS_BRANCH = Rule(
    "hazard/lds-branch-memory",
    "An LDS and a vector memory instruction follow each other across a branch",
    """In either order, the second may overtake the first, and overwrite a register that it has yet to read. The
    compilers wait whatever the registers are, and whether or not the branch is taken. s_waitcnt_vscnt null, 0 on either
    side of the branch is enough. Flat instructions count as vector memory, as they do from LLVM 22 on.""",
    _BOTH,
)
ACROSS_CALL = Rule(
    "hazard/lds-call-memory",
    "An LDS and a vector memory instruction follow each other across a call, a return or a jump through a register",
    f"""This is {ACROSS_BRANCH.name} from one function to another. ACO waits before such a jump. LLVM looks at each
    function by itself, so its own code has this.""",
    _BOTH,
    Doubt.UNCONFIRMED,
)
IMAGE_TO_BUFFER = Rule(
    "hazard/nsa-to-buffer",
    "A buffer instruction with bit 1 or 2 set in its offset directly follows a long image instruction",
    """The hardware gets this pair wrong if the image instruction lists its address registers one by one (NSA), and
    takes 16 bytes or more.""",
    _BOTH,
)
LANE_TO_IMAGE = Rule(
    "hazard/writelane-to-nsa",
    "An image instruction that lists its address registers directly follows v_writelane",
    "AMD's shader compiler lists this pair among the faults of these GPUs, and ACO parts it. LLVM does not.",
    f"LLPC's waNsaCannotFollowWritelane; {_ACO}.",
    Doubt.UNCONFIRMED,
)
DENORMAL_MODE = Rule(
    "hazard/atomic-to-denorm-mode",
    "s_denorm_mode comes soon after a floating-point atomic in memory",
    "The atomic may run under the new mode. Any VALU or wait for a memory counter between the two is enough as well.",
    LLVM,
)
SECOND_SETREG = Rule(
    "hazard/setreg-twice",
    "Two s_setreg in a row write one hardware register",
    "The manuals ask for an s_nop between the two, though elsewhere they say that none is ever needed.",
    'The RDNA 1 and RDNA 2 manuals, "Access Instructions".',
    Doubt.ONLY_MANUAL,
)
GROUPED_INVALIDATION = Rule(
    "hazard/invalidation-in-group",
    "An invalidation of the scalar cache stands next to another scalar memory instruction",
    "Such instructions in a row issue as a group, and an invalidation must be alone in its group.",
    'The RDNA 1 and RDNA 2 manuals, "Scalar Memory Clauses and Groups".',
    Doubt.ONLY_MANUAL,
)

_MEMORY, _SCALAR_UNITS = traits.VMEM | traits.DS, traits.SALU | traits.SMEM
_MEMORIES = ("LDS instruction", traits.DS), ("vector memory instruction", traits.VMEM)
_CALLS = traits.CALL | traits.INDIRECT
_ANY = registers.pseudo(3)  # for the pairs that share no register
_issues = Always(_ANY)


def _empties(one: Instruction, counter: str) -> bool:
    """Whether it waits until that counter is 0. The forms with one counter add an SGPR to their constant."""
    target = one.opcode.target
    if not target or not one.traits & traits.WAIT or one.registers("sdst"):
        return False
    if one.traits & traits.FULL_WAIT:
        return True
    if counter == "vscnt":
        return one.opcode.base == STORE_WAIT and not one.immediate
    return counts_of(one, layout_of(target.processor)).get(counter) == 0


def _until_vector_sources_are_read(one: Instruction) -> int:
    is_drained = all(_empties(one, counter) for counter in ("vmcnt", "expcnt", "lgkmcnt"))
    return bool(one.traits & traits.VALU or is_drained or waits_for_alu(one, "vm_vsrc"))


def _until_scalar_sources_are_read(one: Instruction) -> int:
    if one.traits & traits.WAIT:
        return _empties(one, "lgkmcnt")
    return bool(one.traits & traits.SALU and errata.uses_scalar_pipeline(one.opcode.base, one.opcode.format.name))


def _until_exec_is_read(one: Instruction) -> int:
    writes_mask = one.traits & traits.VALU and (one.traits & traits.COMPARE or "sdst" in one.opcode.positions)
    return bool((writes_mask and not one.traits & traits.LANE_READ) or waits_for_alu(one, "sa_sdst"))


def _until_next_access(one: Instruction) -> int:
    return bool(one.traits & _MEMORY or _empties(one, "vscnt"))


def _until_atomic_has_mode(one: Instruction) -> int:
    is_enough = one.traits & (traits.VALU | traits.WAIT) and not one.traits & traits.ALU_WAIT
    return FAR if is_enough else one.wait_states


_VECTOR_UNREAD = Clock("VALU", _until_vector_sources_are_read, ("vm_vsrc",))
_SCALAR_UNREAD = Clock("SALU", _until_scalar_sources_are_read, cure=errata.SCALAR_FILLER)
_EXEC_UNREAD = Clock("mask write", _until_exec_is_read, ("sa_sdst",))
_UNORDERED = Clock("vscnt wait", _until_next_access, cure=f"{STORE_WAIT} null, 0x0")
_UNORDERED_IN_FUNCTION = _UNORDERED._replace(advance=lambda one: bool(one.traits & _CALLS) or _until_next_access(one))
_MODE_UNREAD = Clock("wait state", _until_atomic_has_mode, filler=Filler.SCALAR_NOP)


def _named_results(one: Instruction) -> int:
    return sum({operand.writes for operand in one.operands})


def _implied_exec(one: Instruction) -> int:
    return one.writes & EXEC & ~_named_results(one)


def _wait_for(counter: str) -> Side:
    return Side("wait", "empties", counter, traits.WAIT, lambda one: SCALAR * _empties(one, counter))


def _scalar_writes() -> list[Hazard]:
    """A row for each counter that can show the memory instruction to be finished. A flat one counts on two."""
    returns = traits.LOAD | traits.RETURNS
    kinds = (
        ("load", returns, traits.FLAT | traits.DS | traits.SMEM, _wait_for("vmcnt")),
        ("store or cache instruction", traits.VMEM, traits.FLAT | returns, _wait_for("vscnt")),
        ("LDS instruction", traits.DS, 0, _wait_for("lgkmcnt")),
        ("flat instruction", traits.FLAT, 0, None),
    )
    named = Side("scalar instruction", "writes", "it", _SCALAR_UNITS, _named_results)
    implied = Side("SALU", "writes", "EXEC implicitly", traits.SALU, _implied_exec)
    rows = []
    for noun, kind, without, wait in kinds:
        side = Side(noun, "reads", "a scalar register", kind, reads, SCALAR, without=without)
        producer = Producer(side, wait, outlives_marks=True, frequent=True)
        row = Hazard(MEMORY_SOURCE, producer, named, 1, Feature.SCALAR_OVERWRITE_HAZARDS, clock=_VECTOR_UNREAD)
        rows += [row, row._replace(rule=SAVED_EXEC, consumer=implied)]
        rows += [row._replace(rule=FINISHED_SOURCE, marked=True)] if wait else []
    return rows


def _across(rule: Rule, what: str, kind: int, clock: Clock) -> Iterator[Hazard]:
    transfer = Side("branch", "issues", "", kind, _issues)
    for (first, own), (second, other) in permutations(_MEMORIES):
        producer = Producer(Side(first, "precedes", what, own, _issues), transfer, outlives_marks=True)
        consumer = Side(second, "follows", "it", other, _issues)
        yield Hazard(rule, producer, consumer, 1, Feature.LDS_BRANCH_HAZARD, marked=True, clock=clock)


def _if(test: Callable[[Instruction], object]) -> Select:
    """For the sides of a `frequent` producer, which may choose among instructions that share no register."""
    return lambda one: _ANY if test(one) else 0


def _pair(rule: Rule, first: Side, second: Side, feature: Feature, distance: int = 1) -> Hazard:
    return Hazard(rule, Producer(first, frequent=True), second, distance, feature)


_SCALAR_ACCESS = Side("scalar memory instruction", "uses", "the cache", traits.SMEM, _if(lambda one: one.operands))
_INVALIDATION = Side(
    "invalidation", "empties", "the cache", traits.SMEM, _if(lambda one: invalidated_by(one.opcode.base))
)

HAZARDS = (
    *_scalar_writes(),
    Hazard(
        SCALAR_LOAD_SOURCE,
        Producer(Side("scalar memory instruction", "reads", "an SGPR", traits.SMEM, reads, SCALAR)),
        Side("VALU", "writes", "it", traits.VALU, writes),
        1,
        Feature.SCALAR_OVERWRITE_HAZARDS,
        clock=_SCALAR_UNREAD,
    ),
    Hazard(
        EXEC_SOURCE,
        Producer(
            Side(
                "scalar, memory or export instruction",
                "reads",
                "EXEC",
                _SCALAR_UNITS | _MEMORY | traits.EXPORT,
                lambda one: EXEC if one.reads & EXECZ or one.traits & traits.MESSAGE else one.reads,
                EXEC,
            )
        ),
        Side("VALU", "writes", "it", traits.VALU, writes),
        1,
        Feature.SCALAR_OVERWRITE_HAZARDS,
        clock=_EXEC_UNREAD,
    ),
    *_across(ACROSS_BRANCH, "a branch", traits.JUMP | traits.BRANCH, _UNORDERED_IN_FUNCTION),
    *_across(ACROSS_CALL, "a call or return", _CALLS, _UNORDERED),
    _pair(
        IMAGE_TO_BUFFER,
        Side("image instruction", "takes", "16 bytes or more", traits.IMAGE, _if(lambda one: one.size >= 16)),
        Side("buffer instruction", "has", "such an offset", traits.BUFFER, _if(lambda one: one.field("offset") & 6)),
        Feature.LISTED_ADDRESS_FAULTS,
    ),
    _pair(
        LANE_TO_IMAGE,
        Side("v_writelane", "writes", "a lane", traits.LANE_WRITE, _issues),
        Side(
            "image instruction", "lists", "its addresses", traits.IMAGE, _if(lambda one: one.size > errata.PLAIN_IMAGE)
        ),
        Feature.LISTED_ADDRESS_FAULTS,
    ),
    _pair(
        DENORMAL_MODE,
        Side("atomic", "works", "on floats", traits.VMEM, _if(lambda one: errata.is_float_atomic(one.opcode.base))),
        Side("s_denorm_mode", "issues", "", traits.SALU, _if(lambda one: errata.sets_denormal_mode(one.opcode.base))),
        Feature.DENORMAL_MODE_HAZARD,
        3,
    )._replace(clock=_MODE_UNREAD),
    Hazard(
        SECOND_SETREG,
        Producer(Side("s_setreg", "writes", "a hardware register", traits.SETREG, writes, HWREGS)),
        Side("s_setreg", "writes", "it", traits.SETREG, writes),
        1,
        Feature.SPACED_SCALAR_CONTROL,
    ),
    _pair(GROUPED_INVALIDATION, _SCALAR_ACCESS, _INVALIDATION, Feature.SPACED_SCALAR_CONTROL),
    _pair(GROUPED_INVALIDATION, _INVALIDATION, _SCALAR_ACCESS, Feature.SPACED_SCALAR_CONTROL),
)
