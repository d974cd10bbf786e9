"""What a rule is, and what it yields."""

from collections.abc import Callable
from enum import Enum, auto
from functools import lru_cache
from typing import Literal, NamedTuple

from wavesmith.codec import codec_for
from wavesmith.codec.instruction import LONGEST_NOP
from wavesmith.codec.waits import waits_for
from wavesmith.isa.targets import Target
from wavesmith.program import Occurrence, Origin
from wavesmith.records import Record

Severity = Literal["error", "warning"]


class Doubt(Enum):
    """The reasons for which a rule may be a warning. Without one it is an error."""

    ONLY_LLVM = "only LLVM pads it, and AMD's shipped kernels break it routinely"
    ONLY_MANUAL = "only a manual asks for it, and LLVM's own output breaks it"
    UNSTATED = "it depends on what the file does not say"
    COVERED = "the documented distance is short, but the time that the instructions between must take covers it"
    UNCONFIRMED = "the fault is reported but not confirmed"
    HARMLESS = "the code itself is not at fault"


class Rule(Record):
    name: str
    summary: str  # one line
    explanation: str  # what goes wrong
    source: str
    doubt: Doubt | None = None
    limits: Callable[[], str] | None = None  # tabulates how far apart is safe
    optional: bool = False  # off unless it is selected by name
    routine: bool = False  # a warning that shipped code draws so often that the text report only counts it
    advisory: bool = False  # a warning whose remedy would stall a pipeline that may be right, so `fix` leaves it
    is_tuning: bool = False  # it finds no fault, so not even `all` selects it, and `relax` applies its remedy

    @property
    def severity(self) -> Severity:
        return "error" if self.doubt is None else "warning"

    @property
    def page(self) -> str:
        """What `explain` prints below the name, severity and summary: plain text that is also Markdown."""
        from textwrap import fill

        paragraphs = [" ".join(paragraph.split()) for paragraph in self.explanation.split("\n\n")]
        if self.doubt:
            paragraphs.append(f"This is a warning because {self.doubt.value}.")
        if self.routine:
            paragraphs.append(
                "Shipped code draws it routinely, so the text report only counts it. "
                f"`--select default,{self.name}` or `--strict` shows where."
            )
        if self.advisory:
            paragraphs.append("`fix` leaves it, since the wait could drain a prefetch that is right.")
        if self.optional:
            paragraphs.append(f"It is off by default. `--select default,{self.name}` adds it.")
        if self.is_tuning:
            paragraphs.append("It is off by default, and not a part of `all`. `--select default,perf` adds it.")
        parts = [fill(paragraph, 100, break_on_hyphens=False) for paragraph in paragraphs]
        if self.limits:
            parts.append(self.limits())
        return "\n\n".join([*parts, fill(f"Source: {self.source}", 100, break_on_hyphens=False)])


class Filler(Enum):
    """What to insert for more distance."""

    SCALAR_NOP = auto()
    VECTOR_NOP = auto()
    MOVE = auto()  # a VALU that changes nothing, where the hardware would discard v_nop


class Pad(Record):
    """The remedy of more distance before the instruction."""

    wait_states: int
    filler: Literal[Filler.SCALAR_NOP, Filler.VECTOR_NOP] = Filler.SCALAR_NOP

    @property
    def instructions(self) -> list[str]:
        if self.filler is Filler.VECTOR_NOP:
            return ["v_nop"] * self.wait_states
        return [f"s_nop {min(left, LONGEST_NOP) - 1}" for left in range(self.wait_states, 0, -LONGEST_NOP)]


class Wait(Record):
    """The remedy of a wait for counters."""

    counts: dict[str, int]
    instructions: tuple[str, ...]


class Insert(Record):
    """The remedy of some other instructions."""

    instructions: tuple[str, ...]
    is_after: bool = False  # they go behind the instruction


class Replace(Record):
    """The remedy of another instruction in this one's place."""

    instructions: tuple[str]


class Remove(Record):
    """The remedy of nothing in this instruction's place."""

    instructions: tuple[()] = ()


Remedy = Pad | Wait | Insert | Replace | Remove


def wait_for(counts: dict[str, int], target: Target) -> Wait:
    return _wait_for(tuple(counts.items()), target)


@lru_cache(1024)
def _wait_for(counts: tuple[tuple[str, int], ...], target: Target) -> Wait:
    return Wait(dict(counts), tuple(map(str, waits_for(dict(counts), codec_for(target)))))


class Violation(NamedTuple):  # a `Record` is slower to make from keywords
    """One place that breaks a rule. Indices are into `Program.instructions`."""

    rule: Rule
    position: int  # the index of the instruction that comes too early, or is at fault itself
    message: str
    note: str = ""  # to print beside that instruction
    producer: int | None = None
    producer_note: str = ""
    registers: int = 0
    found: int | None = None  # the distance on the worst path
    needed: int | None = None
    branches: tuple[int, ...] = ()  # the branches, jumps and calls on that path, in the order they run
    remedy: Remedy | None = None
    origin: Origin | None = None  # where the fault lies in a directive, and not in the instruction
    instead_of: Rule | None = None  # the error that this warning softens. What silences that silences this too
    occurrence: Occurrence | None = None  # these three are of a launch
    producer_occurrence: Occurrence | None = None
    times: int | None = None
