"""Which rules count: by `--select` and `--ignore`, and by comments."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Mapping
from functools import lru_cache

from wavesmith.errors import Error, quoted, suggestion
from wavesmith.program import Program
from wavesmith.rules.rule import Rule, Violation

_IGNORE = r"wavesmith:\s*ignore\s*\[([^\[\]]*)\]"


def covers(pattern: str, rule: Rule) -> bool:
    """A pattern is a rule's name, with or without its family, or a family, or `all`."""
    family, _, short = rule.name.partition("/")
    return pattern.rstrip("/*") in (rule.name, family, short, "all")


def names(pattern: str, rule: Rule) -> bool:
    """Whether the pattern is this rule's own name, and not that of a set of rules."""
    return pattern in (rule.name, rule.name.partition("/")[2])


def any_selected(rules: Iterable[Rule], selected: Container[str]) -> bool:
    return any(rule.name in selected for rule in rules)


def matching(pattern: str, rules: Mapping[str, Rule]) -> list[Rule]:
    if matches := [rule for rule in rules.values() if covers(pattern, rule)]:
        return matches
    raise Error(f"unknown rule {quoted(pattern)}{hint_for(pattern, rules)}")


def hint_for(unknown: str, rules: Mapping[str, Rule]) -> str:
    known = [*rules, *(part for name in rules for part in name.split("/"))]
    return suggestion(unknown, known, 0.6) or "; `wavesmith explain` lists the rules"


def choose(rules: Mapping[str, Rule], select: Iterable[str] = (), ignore: Iterable[str] = ()) -> frozenset[str]:
    """With nothing selected, that is `default`. An optional rule comes only by its own name, or with `all`."""
    chosen = {
        rule.name
        for pattern in list(select) or ["default"]
        for rule in matching("all" if pattern == "default" else pattern, rules)
        if (not rule.optional or pattern == "all" or names(pattern, rule))
        and not (rule.is_tuning and pattern.rstrip("/*") in ("all", "default"))
    }
    return frozenset(chosen - {rule.name for pattern in ignore for rule in matching(pattern, rules)})


@lru_cache(1024)  # one long line of data may have many findings
def ignored_on(line: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(" ".join(re.findall(_IGNORE, line)).replace(",", " ").split()))


def is_silenced(violation: Violation, program: Program) -> bool:
    """The comment may be on the instruction's line, or on a line that uses the macro it is in."""
    if not (origin := violation.origin or program.origin(violation.position)):
        return False
    lines = [origin.text, *[use.text for use in origin.uses]]
    rules = [violation.rule, violation.instead_of or violation.rule]
    return any(
        covers(pattern, rule) for one in filter(None, map(ignored_on, lines)) for pattern in one for rule in rules
    )
