"""What an s_clause covers, and what it may. `check` judges clauses by this, and rewrites keep to it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.isa.errata import PLAIN_IMAGE
from wavesmith.isa.features import Feature
from wavesmith.isa.layouts.schema import Field
from wavesmith.isa.targets import Target

_LENGTH, _BREAK_SPAN = Field(0, 5), Field(8, 11)
SHORTEST, LONGEST, LONGEST_TRUSTED = 2, 63, 32


class Breach(NamedTuple):
    member: int  # counts the instructions of the clause from 0
    reason: str  # goes on from the member's name
    is_disputed: bool = False  # the manual allows it in one place and forbids it in another


def length_of(clause: Instruction) -> int:
    return _LENGTH.get(clause.immediate) + 1


def longest_safe(target: Target) -> int:
    return LONGEST_TRUSTED if target.has(Feature.SHORT_CLAUSES) else LONGEST


def _slots(member: Instruction) -> int:
    """A WMMA with block scales is a pair of instructions to the hardware."""
    return 2 if member.traits & traits.WMMA and "scale_a" in member.opcode.positions else 1


def members_of(instructions: Sequence[Instruction], position: int) -> list[Instruction]:
    """Of the s_clause at that position. A trap ends it, and nothing can be said beyond an unknown word."""
    members, left = [], length_of(instructions[position])
    for member in instructions[position + 1 : position + 1 + left]:
        if left <= 0 or member.traits & (traits.TRAP | traits.UNKNOWN):
            break
        members.append(member)
        left -= _slots(member)
    return members


def _type_of(member: Instruction, target: Target) -> str | None:
    """The type of the clauses that it can start."""
    has = member.traits
    if has & traits.SMEM:
        return "scalar memory instructions" if member.operands else None  # the others invalidate a cache
    if has & traits.VALU:
        return None if has & traits.INTERPOLATION else "VALU instructions"
    if has & traits.DS and not has & traits.ASYNC:
        return None if has & traits.GDS else "LDS instructions"
    if not has & (traits.VMEM | traits.DS):
        return None
    if has & traits.IMAGE and member.size > PLAIN_IMAGE and target.has(Feature.LISTED_ADDRESS_FAULTS):
        return None
    space = "flat" if has & traits.FLAT else "non-flat"
    if target.has(Feature.MIXED_CLAUSES):
        return f"{space} memory instructions"
    if has & traits.IMAGE and target.has(Feature.IMAGE_CLAUSES):
        if has & (traits.SAMPLE | traits.RAY):
            return "image samples" if has & traits.SAMPLE else "ray intersections"
        space = "image"
    return f"{space} {'atomics' if has & traits.ATOMIC else 'stores' if has & traits.STORE else 'loads'}"


def _is_internal(member: Instruction, target: Target) -> bool:
    """Whether it may stand in a clause of any type. LLVM puts bank switches there, which the manual leaves open."""
    either = traits.SLEEP if target.has(Feature.STRICT_CLAUSES) else traits.WAIT
    return bool(member.traits & (traits.NOP | traits.SET_BANKS | traits.DELAY | either))


def breaches(clause: Instruction, members: Sequence[Instruction], target: Target) -> Iterator[Breach]:
    """In order, and no further than the first that is not disputed."""
    wanted = _type_of(members[0], target) if members else None
    span = _BREAK_SPAN.get(clause.immediate) if target.has(Feature.STRICT_CLAUSES) else 0
    for index, member in enumerate(members):
        own = _type_of(member, target)
        if own and own == wanted:
            if _slots(member) > 1 and index == len(members) - 1:
                yield Breach(index, "has block scales, so it may not end a clause")
            continue
        if own:
            reason = f"may not stand in a clause of {wanted}"
        elif not _is_internal(member, target):
            reason = "may not stand in a clause"
        elif not index:
            reason = "comes first in the clause, and cannot give it a type"
        elif span and not index % span:
            reason = "comes first after a break in the clause, and cannot give it a type"
        else:
            if member.traits & (traits.DELAY | traits.ALU_WAIT | traits.FULL_WAIT):
                yield Breach(index, "stands in a clause, where it may not be allowed", is_disputed=True)
            continue
        yield Breach(index, reason)
        return


def operand_for(clause: Instruction, members: Sequence[Instruction], target: Target) -> int | None:
    """That which covers as many of the members as is beyond doubt. None if they are too few for a clause."""
    kept = list(members[: next((one.member for one in breaches(clause, members, target)), len(members))])
    while kept and (_slots(kept[-1]) > 1 or sum(map(_slots, kept)) > longest_safe(target)):
        kept.pop()
    length = sum(map(_slots, kept))
    return clause.immediate & ~_LENGTH.mask | _LENGTH.put(length - 1) if length >= SHORTEST else None
