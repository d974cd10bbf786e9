"""What a rule is, and what it yields."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]

_LONGEST_NOP = 16  # the hardware reads four bits of s_nop's operand


class Doubt(Enum):
    """The reasons for which a rule may be a warning. Without one it is an error."""

    ONLY_LLVM = "only LLVM pads it, and AMD's shipped kernels break it routinely"
    ROUTINE = "AMD's shipped kernels break it routinely"
    ONLY_MANUAL = "only a manual asks for it, and LLVM's own output breaks it"
    UNSTATED = "it depends on what the file does not say"
    UNCONFIRMED = "the fault is reported but not confirmed"


class Rule(NamedTuple):
    name: str
    summary: str  # one line
    explanation: str  # what goes wrong
    source: str
    doubt: Doubt | None = None
    limits: Callable[[Rule], str] | None = None  # tabulates how far apart is safe

    @property
    def severity(self) -> Severity:
        return "error" if self.doubt is None else "warning"

    @property
    def page(self) -> str:
        """What `explain` prints below the name, severity and summary: plain text that is also Markdown."""
        from textwrap import dedent, fill

        paragraphs = dedent(self.explanation).strip().split("\n\n")
        if self.doubt:
            paragraphs.append(f"This is a warning because {self.doubt.value}.")
        parts = [fill(paragraph, 100, break_on_hyphens=False) for paragraph in paragraphs]
        if self.limits:
            parts.append(self.limits(self))
        return "\n\n".join([*parts, fill(f"Source: {self.source}", 100, break_on_hyphens=False)])


class Pad(NamedTuple):
    """The remedy of more wait states before the instruction."""

    wait_states: int

    @property
    def instructions(self) -> list[str]:
        return [f"s_nop {min(left, _LONGEST_NOP) - 1}" for left in range(self.wait_states, 0, -_LONGEST_NOP)]

    def describe(self, place: str) -> str:
        """`place` names the instruction that comes too early, as in "line 214"."""
        return f"insert {' and '.join(f'`{text}`' for text in self.instructions)} before {place}"


Remedy = Pad


class Violation(NamedTuple):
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
