"""What the user is told about one fault. The fields are public: they are also the keys in JSON."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from wavesmith.errors import Use, abridged
from wavesmith.program import AuthorLine, Occurrence, Origin, Program
from wavesmith.report.excerpt import Excerpt, Gap, Quote
from wavesmith.report.terminal import LEVEL_STYLES, Style

_LONGEST_QUOTE = 160
_INDIRECT = r"(?:[\w.$]+: ?)*\.\w+ |.*\\|.*\[[^\]]*[A-Za-z_]"


class Site(NamedTuple):
    """An instruction that plays a part in a finding."""

    file: str
    line: int | None  # None in a binary
    address: int
    instruction: str  # as disassembled
    source: str | None  # the line as its author wrote it
    note: str  # the part that it plays, such as "writes v1"
    uses: tuple[Use, ...]  # the macros and includes that lead to the line, the innermost first
    author_line: AuthorLine | None = None  # from `.loc` or a DWARF line table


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
    occurrence: Occurrence | None = None  # the first in a launch. `check` leaves these three as None
    producer_occurrence: Occurrence | None = None
    times: int | None = None  # how often the launch repeated it
    author_line: AuthorLine | None = None

    def __str__(self) -> str:
        return excerpt_of(self).drawn()


def site_at(program: Program, position: int, note: str = "", origin: Origin | None = None) -> Site:
    address, text = program.addresses[position], str(program.instructions[position])
    if origin := origin or program.origin(position):
        return Site(origin.file, origin.line, address, text, origin.text, note, origin.uses)
    return Site(program.file, None, address, text, None, note, ())


def place(site: Site | Finding) -> str:
    """How a sentence refers to an instruction."""
    return f"{site.address:#x}" if site.line is None else f"line {site.line}"


def label(site: Site | Finding) -> str:
    """How a margin or a list refers to one."""
    return f"{site.address:#x}" if site.line is None else str(site.line)


def excerpt_of(finding: Finding, context: Sequence[Site] = ()) -> Excerpt:
    """`context` holds neighbouring instructions, to be shown faintly."""
    style = LEVEL_STYLES[finding.severity]

    def quoted(site: Site | Finding) -> Quote:
        shade = Style.FAINT if site in context else Style.PLAIN
        return Quote(label(site), _quote(site), shade, site.note, style if site is finding else Style.NOTE)

    rows = [row if isinstance(row, Gap) else quoted(row) for row in _rows(finding, context)]
    remarks = [*authorship_of(finding), *remarks_on(finding)]
    return Excerpt(f"{finding.severity}[{finding.rule}]", style, finding.message, _location(finding), rows, remarks)


def remarks_on(finding: Finding) -> list[str]:
    return [*abridged(finding.uses), *evidence_of(finding), *([f"fix: {finding.remedy}"] if finding.remedy else [])]


def authorship_of(finding: Finding) -> list[str]:
    """The author's own lines for its two ends."""
    ends = [end for end in (finding.producer, finding) if end and end.author_line]
    return list(dict.fromkeys(f"{place(end)} is from {end.author_line}" for end in ends))


def evidence_of(finding: Finding) -> list[str]:
    """What a launch saw of it."""
    ends = (finding.producer, finding.producer_occurrence), (finding, finding.occurrence)
    lines = [f"{place(site)} in {_described(occurrence)}" for site, occurrence in ends if site and occurrence]
    if finding.times and finding.times > 1:
        lines.append(f"the first of {finding.times:,} in this launch")
    return lines


def _described(one: Occurrence) -> str:
    parts = [f"workgroup {','.join(map(str, one.workgroup))}", f"wave {one.wave}"]
    parts += [] if one.lane is None else [f"lane {one.lane}"]
    parts += [] if one.address is None else [f"at address {one.address:#x}"]
    return ", ".join(parts)


def _rows(finding: Finding, context: Sequence[Site]) -> Iterator[Site | Finding | Gap]:
    producer = finding.producer
    before = [site for site in context if site.address < finding.address]
    if producer:
        start = max((site.address for site in (producer, *finding.path) if site.address < finding.address), default=0)
        is_shown = not finding.path and any(site.address == producer.address for site in before)
        before = [site for site in before if site.address > start] if is_shown or not finding.path else []
        yield producer
        if producer.file != finding.file:
            yield Gap(f"that line is in {producer.file}")
        if before and not is_shown:
            yield Gap()
    yield from (Gap(f"through {branch.instruction.split()[0]} at {place(branch)}") for branch in finding.path)
    yield from before
    yield finding
    yield from (site for site in context if site.address > finding.address)


def _location(finding: Finding) -> str:
    if finding.line is not None:
        return f"{finding.file}:{finding.line}"
    return (
        f"{finding.file}:{finding.address:#x}"
        + (f" in {finding.kernel}" if finding.kernel else "")
        + f" ({finding.target})"
    )


def _quote(site: Site | Finding) -> str:
    """The author's line, and what it comes to where it is data or has arguments or symbols."""
    if site.source is None:
        return site.instruction
    text = " ".join(site.source.split())
    text = text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "..."
    return f"{text}  => {site.instruction}" if is_indirect(text) and not site.instruction.startswith(".") else text


def is_indirect(line: str) -> bool:
    """Whether a line of source hides its instruction behind data, a macro's arguments or symbols."""
    text = " ".join(line.split())
    return bool(re.match(_INDIRECT, re.split(";|//", text)[0])) and ".amdhsa" not in text and not text.startswith("#")
