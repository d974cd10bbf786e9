"""What the user is told about one fault. The fields are public: they are also the keys in JSON."""

from __future__ import annotations

from typing import Literal, NamedTuple

from wavesmith.errors import Use


class Site(NamedTuple):
    """An instruction that plays a part in a finding."""

    file: str
    line: int | None  # None in a binary
    address: int
    instruction: str  # as disassembled
    source: str | None  # the line as its author wrote it
    note: str  # the part that it plays, such as "writes v1"
    uses: tuple[Use, ...]  # the macros and includes that lead to the line, the innermost first


class Finding(NamedTuple):
    """A broken rule, placed on the instruction that comes too early or is at fault itself.

    Read the fields by name, since later versions add more. `str()` gives what `wavesmith check` prints.
    """

    rule: str
    severity: Literal["error", "warning"]
    message: str
    file: str
    line: int | None
    address: int
    instruction: str
    source: str | None
    note: str
    uses: tuple[Use, ...]
    kernel: str | None  # the nearest kernel or function that starts at or before the instruction
    target: str
    producer: Site | None
    registers: tuple[str, ...]
    found: int | None  # the distance from the producer on the worst path
    needed: int | None
    path: tuple[Site, ...]  # the branches on that path, in the order they run
    remedy: str | None

    def __str__(self) -> str:
        from wavesmith.report.text import render

        return render(self)


def place(site: Site | Finding) -> str:
    """How a sentence refers to an instruction."""
    return f"{site.address:#x}" if site.line is None else f"line {site.line}"


def pattern_of(finding: Finding) -> tuple[object, ...]:
    """Findings with one pattern are repeats: of one line in a macro, or of one pair of opcodes in unrolled code."""
    if finding.uses and not finding.uses[0].is_include:
        return finding.rule, finding.file, finding.line
    producer, opcode = finding.producer, finding.instruction.partition(" ")[0]
    cause = (producer.instruction.partition(" ")[0], finding.found) if producer else finding.message
    return finding.rule, finding.file, finding.target, opcode, cause
