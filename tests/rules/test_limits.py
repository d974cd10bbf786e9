"""Every rule fires just inside its limit and is quiet at it, and its remedy mends what it found."""

from pathlib import Path
from typing import NamedTuple

import pytest
from support import CDNA

import wavesmith
from wavesmith.rules import RULES
from wavesmith.rules.hazards import HAZARDS

HERE = Path(__file__).parent
MACROS = r"""
.macro declare vgprs, sgprs, offset, setting=.amdhsa_ieee_mode, value=1
  s_endpgm
  .rodata
  .amdhsa_kernel k
    .amdhsa_next_free_vgpr \vgprs
    .amdhsa_next_free_sgpr \sgprs
    .amdhsa_accum_offset \offset
    \setting \value
  .end_amdhsa_kernel
.endm
.macro describe lds=0, vgprs=8, second=4
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {.name: k, .symbol: k.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8, .wavefront_size: 64,
     .group_segment_fixed_size: \lds, .private_segment_fixed_size: 0, .max_flat_workgroup_size: 64,
     .sgpr_count: 8, .vgpr_count: \vgprs,
     .args: [{.offset: 0, .size: 4, .value_kind: by_value}, {.offset: \second, .size: 4, .value_kind: by_value}]}
.end_amdgpu_metadata
.endm
"""


class Case(NamedTuple):
    rule: str
    target: str
    wave: int | None
    faulty: str | None
    safe: str
    distance: int | None = None

    def check(self, source):
        found = wavesmith.check(source, self.target, select=["default", self.rule], wave=self.wave)
        return [one for one in found if one.rule == self.rule]


def targets_in(words):
    return [target for word in words for target in (CDNA if word == "cdna" else [word]) if target != "wave64"]


def lines_of(name):
    return [line for line in (HERE / name).read_text().splitlines() if line and not line.startswith("#")]


def distance_cases():
    for line in lines_of("distances.txt"):
        rule, targets, first, second, least, filler, *_ = [*line.split(" | "), "s_nop 0"]
        faulty, safe = ("\n".join([first, *[filler] * gap, second, ""]) for gap in (int(least) - 1, int(least)))
        for target in targets_in(targets.split()):
            yield Case(rule, target, None, faulty if int(least) else None, safe, int(least))


def limit_cases():
    for block in "\n".join(lines_of("limits.txt")).split("== ")[1:]:
        heading, *lines = block.splitlines()
        rule, *words = heading.split()
        faulty, safe = (
            MACROS + "".join(f"{line.lstrip('+-')}\n" for line in lines if line[0] != other) for other in "+-"
        )
        for target in targets_in(words):
            yield Case(rule, target, 64 if "wave64" in words else None, faulty, safe)


CASES = [*distance_cases(), *limit_cases()]
FAULTS = [case for case in CASES if case.faulty]
MENDABLE = [case for case in FAULTS if case.rule.startswith(("hazard/", "wait/", "bank/wrong", "bank/mode-lost"))]
MENDABLE = [case for case in MENDABLE if not RULES[case.rule].advisory]


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=[f"{case.rule}-{case.target}" for case in cases])


def test_every_rule_has_a_case():
    assert {case.rule for case in FAULTS} == {name for name in RULES if not name.startswith("run/")}


@each(FAULTS)
def test_fires_just_inside_the_limit(case):
    (finding,) = case.check(case.faulty)
    assert finding.severity == RULES[case.rule].severity
    if case.distance:
        assert (finding.found, finding.needed) == (case.distance - 1, case.distance)
        assert (finding.producer.line, finding.line) == (1, case.distance + 1)


@each(CASES)
def test_is_quiet_at_the_limit(case):
    assert case.check(case.safe) == []


@each(MENDABLE)
def test_the_remedy_mends_it_once(case):
    def fix(source):
        return wavesmith.fix(source, case.target, strict=True, select=["default", case.rule], wave=case.wave)

    mended = fix(case.faulty)
    assert case.check(mended) == []
    assert fix(mended) == mended


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_each_page_gives_its_source(rule):
    assert "\nSource: " in rule.page
    assert ("This is a warning because" in rule.page) == (rule.severity == "warning")
    assert ("Safe distance" in rule.page) == any(rule.name == row.rule.name for row in HAZARDS) or "past" in rule.name
