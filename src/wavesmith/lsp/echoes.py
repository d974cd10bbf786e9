"""Tells the findings that may only follow from a line which does not assemble."""

from __future__ import annotations

import re
from bisect import bisect_left

from wavesmith.analysis.graph import Graph
from wavesmith.codec import codec_for
from wavesmith.isa import registers, traits
from wavesmith.rules import Violation
from wavesmith.rules.kernels import control
from wavesmith.rules.values import RULES as VALUE_RULES
from wavesmith.rules.waits import RULES as WAIT_RULES
from wavesmith.source.assembly import Assembly

_REGISTERS = re.compile(r"\b([sva])(?:(\d{1,3})\b|\[(?:(\d{1,3}):(\d{1,3})\])?)")
_COUNTED = traits.WAIT | traits.VMEM | traits.SMEM | traits.DS


class Echoes:
    """The assembler has put an s_nop in the place of each such instruction."""

    def __init__(self, assembly: Assembly, graph: Graph) -> None:
        self._faults, self._program = assembly.faults, graph.program
        self._has_errors = bool(self._faults.errors)
        self._broken: set[int] = set()
        self._counted: list[int] = []  # those that were to change a counter or wait for one
        self._named = -1 if self._faults.has_lost_block else 0  # the registers that they may have written
        failed, forms = self._faults.failed_lines, codec_for(graph.program.target).parser.forms
        files = {file.path: file for file in assembly.files}
        for position in graph.positions_with(traits.NOP) if failed else ():
            if (origin := graph.program.origin(position)) and origin[:2] in failed:
                start, end = files[origin.file].span(origin.line) or (0, None)
                statement = origin.text[start:end]
                self._broken.add(position)
                self._named |= _registers_in(statement)
                if any(opcode.traits & _COUNTED for word in statement.split()[:1] for opcode in forms(word)):
                    self._counted.append(position)

    def removed_from(self, violations: list[Violation]) -> list[Violation]:
        return [one for one in violations if not self._is_echo(one)] if self._has_errors else violations

    def _is_echo(self, one: Violation) -> bool:
        # A broken line may be just what a wait or some padding is there for.
        if one.rule.is_tuning or (one.position in self._broken and not one.origin):
            return True
        if one.rule is control.RUNS_OFF_END:
            return self._faults.has_lost_block or one.position + 1 in self._broken
        if one.rule in VALUE_RULES:
            return bool(one.registers & self._named)
        if one.rule in WAIT_RULES and one.producer is not None:
            return bisect_left(self._counted, one.producer) != bisect_left(self._counted, one.position)
        return False


def _registers_in(statement: str) -> int:
    """A range that is half typed, or has symbols, may be any."""
    mask = 0
    for file, single, first, last in _REGISTERS.findall(statement):
        if not single and not first:
            return -1
        mask |= registers.span(file, int(single or first), max(int(single or last) - int(single or first), 0) + 1)
    return mask
