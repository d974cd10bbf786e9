"""Checks that yield violations with remedies."""

from __future__ import annotations

from wavesmith.program import Program
from wavesmith.rules.rule import Pad, Remedy, Rule, Severity, Violation

__all__ = ["RULES", "Pad", "Remedy", "Rule", "Severity", "Violation", "check_program"]

RULES: dict[str, Rule] = {}


def check_program(program: Program) -> list[Violation]:
    """Every violation in the program, ordered by position."""
    raise NotImplementedError
