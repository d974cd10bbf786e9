"""Comments that do not do what their author meant."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from functools import cache

from wavesmith.errors import quoted
from wavesmith.program import Program, preprocessor_warning
from wavesmith.rules.rule import Doubt, Rule, Violation
from wavesmith.rules.selection import covers, hint_for, ignored_on

PREPROCESSOR = Rule(
    "encoding/preprocessor-line",
    "A line for the C preprocessor is read as a comment",
    """To an assembler, a line that starts with # is a comment. So both sides of an #if are read, and a #define or an
    #include has no effect: the code that is checked may not be the code that is built. Run the preprocessor with the
    -D and -I of your build, as in `cpp -x assembler-with-cpp k.S k.s`, and check its output.""",
    "llvm-mc 22, which reads such lines as comments too.",
    Doubt.UNSTATED,
)
UNKNOWN_RULE = Rule(
    "encoding/unknown-rule",
    "An ignore comment names a rule that does not exist",
    "That name silences nothing. The other names in the comment still work.",
    "The list that `wavesmith explain` prints.",
    Doubt.HARMLESS,
)
RULES = (PREPROCESSOR, UNKNOWN_RULE)


def check(program: Program, rules: Mapping[str, Rule]) -> Iterator[Violation]:
    @cache
    def complaint(name: str) -> str:
        if any(covers(name, rule) for rule in rules.values()):
            return ""
        return f"there is no rule {quoted(name)} to ignore{hint_for(name, rules)}"

    found = [(PREPROCESSOR, origin, preprocessor_warning(origin.text)) for origin in program.preprocessor_lines]
    for origin in program.ignore_lines:
        found += [(UNKNOWN_RULE, origin, text) for name in ignored_on(origin.text) if (text := complaint(name))]
    written = _lines_of_code(program) if found else {}
    for rule, origin, message in found:
        # A finding needs an instruction, so a comment takes the next one in its file, or else the last.
        lines = written.get(origin.file, [(0, 0)])
        _, position = lines[min(bisect_left(lines, (origin.line, 0)), len(lines) - 1)]
        yield Violation(rule, position, message, origin=origin)


def _lines_of_code(program: Program) -> dict[str, list[tuple[int, int]]]:
    """By file, each line that gives instructions, with the position of the first."""
    firsts: dict[str, dict[int, int]] = {}
    for position in range(len(program.instructions)):
        if origin := program.origin(position):
            firsts.setdefault(origin.file, {}).setdefault(origin.line, position)
            for use in origin.uses[-1:]:
                firsts.setdefault(use.file, {}).setdefault(use.line, position)
    return {file: sorted(lines.items()) for file, lines in firsts.items()}
