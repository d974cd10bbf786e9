"""A hazard is a row: a producer, a consumer, the registers that they share, and the distance between them."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from wavesmith.codec import Instruction, Opcode
from wavesmith.isa import registers, traits
from wavesmith.isa.features import Feature
from wavesmith.isa.layouts.rdna import ALU_COUNTERS
from wavesmith.isa.processors import Processor
from wavesmith.isa.wait_states import WaitStates
from wavesmith.rules.rule import Filler, Rule

Select = Callable[[Instruction], int]
Figures = int | dict[int, int]  # one distance, or one for each number of passes that the producer can have


class Side:
    """One end of a hazard: the instructions that can play it, and the registers through which they do.

    `noun`, `action` and `what` form a sentence, as in "VALU" "writes" "an SGPR". An instruction plays the side if
    it has one of `traits` and none of `without`, and `select` gives some of the registers in `within`.
    """

    def __init__(
        self, noun: str, action: str, what: str, traits: int, select: Select, within: int = -1, *, without: int = 0
    ) -> None:
        self.noun, self.action, self.what = noun, action, what
        self.traits, self.without = traits, without
        self.select, self.within = select, within

    def admits(self, traits: int) -> bool:
        return bool(traits & self.traits) and not traits & self.without

    def __str__(self) -> str:
        return f"{self.noun} {self.action} {self.what}".rstrip()


class Producer:
    """The instruction that opens a hazard.

    An instruction on the way to the consumer that plays `marker` marks the registers that it shares with the
    producer. That ends the hazard on them or, with `outlives_marks`, passes them to the rows that are `marked`.
    With `second_mark_ends`, the next mark ends it after all.
    `frequent` is a hint for speed: most instructions are this producer, and few are its consumers. Those may select
    scalar and pseudo registers that they do not use. `only` is another: the side selects nothing of other opcodes.
    """

    def __init__(
        self,
        side: Side,
        marker: Side | None = None,
        *,
        outlives_marks: bool = False,
        second_mark_ends: bool = False,
        frequent: bool = False,
        only: Callable[[Opcode], object] | None = None,
    ) -> None:
        self.side, self.marker, self.only = side, marker, only
        self.outlives_marks, self.second_mark_ends, self.frequent = outlives_marks, second_mark_ends, frequent


class Pairing(NamedTuple):
    """A condition on the producer and the consumer together."""

    description: str
    holds: Callable[[Instruction, Instruction], bool]


class Clock(NamedTuple):
    """A way to count the distance between two instructions, and what to insert where it is too short."""

    unit: str
    advance: Callable[[Instruction], int]  # FAR for an instruction that ends every hazard
    counters: tuple[str, ...] = ()  # of s_wait_alu; without them, the remedy is padding
    filler: Filler = Filler.VECTOR_NOP
    cure: str = ""  # an instruction to insert instead of either


FAR = 100
WAIT_STATES = Clock("wait state", lambda one: one.wait_states, (), Filler.SCALAR_NOP)


class Hazard(NamedTuple):
    rule: Rule
    producer: Producer
    consumer: Side
    distance: Figures | Callable[[WaitStates], Figures]  # or where they stand in the processor's table
    feature: Feature = Feature.SOFTWARE_WAIT_STATES
    pairing: Pairing | None = None
    marked: bool = False
    clock: Clock = WAIT_STATES
    at_most: Callable[[Instruction], int] | None = None  # the distance that the consumer's own fields make enough
    if_apart: Rule | None = None  # the rule instead, where instructions that add no distance lie between the two

    def figures_on(self, processor: Processor) -> Figures:
        if self.feature not in processor.features:
            return 0
        if isinstance(self.distance, (int, dict)):
            return self.distance
        assert processor.wait_states is not None, f"{processor.name} has no table of wait states"
        return self.distance(processor.wait_states)

    def reach_on(self, processor: Processor) -> int:
        """Its longest distance. With 0, the processor does not have this hazard."""
        figures = self.figures_on(processor)
        return figures if isinstance(figures, int) else max(figures.values(), default=0)


def reads(instruction: Instruction) -> int:
    return instruction.reads


def writes(instruction: Instruction) -> int:
    return instruction.writes


def touches(instruction: Instruction) -> int:
    return instruction.touches


def operands(*names: str) -> Select:
    return lambda instruction: instruction.registers(*names)


class Always:
    """Selects these registers whatever the instruction is. Other selects choose among those that it uses."""

    def __init__(self, mask: int) -> None:
        self.mask = mask

    def __call__(self, _: Instruction) -> int:
        return self.mask


def sources(instruction: Instruction) -> int:
    """What it reads through its operands, which leaves out EXEC and the like."""
    mask = 0
    for operand in instruction.operands:
        mask |= operand.reads
    return mask


def addend(instruction: Instruction) -> int:
    """Not through `registers`, which packs its arguments: this runs for every pair in a chain of MFMAs."""
    operand = instruction.operand("vdst" if instruction.traits & traits.SPARSE else "src2")
    return 0 if operand is None else operand.registers


def factors(instruction: Instruction) -> int:
    return instruction.registers(
        "src0", "src1", "scale_a", "scale_b", "src2" if instruction.traits & traits.SPARSE else ""
    )


def waits_for_alu(instruction: Instruction, counter: str) -> bool:
    """Whether it waits until that counter of s_wait_alu is 0."""
    if instruction.traits & traits.ALU_WAIT:
        return not instruction.bits & ALU_COUNTERS[counter].mask
    return bool(instruction.traits & traits.FULL_WAIT)


# What the two ends share where that is no register.
VECTOR_ISSUE, DOUBLE_PRECISION_UNIT = registers.pseudo(1), registers.pseudo(2)
