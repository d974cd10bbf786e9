"""The tables of wait states are complete, and a generic target takes the worst of its members'."""

import pytest
from support import lines

import wavesmith
from wavesmith.isa import traits, wait_states
from wavesmith.isa.opcodes import Row, table_of
from wavesmith.isa.processors import PROCESSORS
from wavesmith.rules.hazards import HAZARDS

GPUS = {one.name: one for one in PROCESSORS if not one.members}
DGEMM = "v_mfma_f64_16x16x4_f64 v[{0}:{1}], v[0:1], v[2:3], 0"


def missing_entries(processor):
    rows = (Row(*line.split("\t")) for line in table_of(processor).lines)
    kinds = {(row.traits, row.passes or "0") for row in rows}
    return {
        (str(hazard.producer.side), int(passes))
        for hazard in HAZARDS
        if isinstance(figures := hazard.figures_on(processor), dict)
        for names, counts in kinds
        if hazard.producer.side.admits(traits.parse(names))
        for passes in counts.split()
        if int(passes) not in figures
    }


@pytest.mark.parametrize("name", GPUS)
def test_every_number_of_passes_has_an_entry(name):
    assert missing_entries(GPUS[name]) == set()


def test_a_missing_entry_is_noticed():
    assert ("f64 MFMA writes its result", 16) in missing_entries(GPUS["gfx950"]._replace(wait_states=wait_states.CDNA3))
    assert ("XDL MFMA writes its result", 2) in missing_entries(GPUS["gfx908"]._replace(wait_states=wait_states.VEGA))


def verdicts(source, target):
    return [(one.rule, one.needed) for one in wavesmith.check(source, target)]


@pytest.mark.parametrize(
    ("between", "on_gfx942", "on_gfx950", "on_generic"),
    [
        (0, "mfma-result-read", "mfma-result-read", "mfma-result-read"),
        (1, "mfma-result-read", "covered-by-matrix-pipe", "mfma-result-read"),
        (2, "covered-by-matrix-pipe", "covered-by-matrix-pipe", "covered-by-matrix-pipe"),
    ],
)
def test_each_member_takes_its_own_time(between, on_gfx942, on_gfx950, on_generic):
    """The f64 MFMA holds the pipe for 8 passes on gfx942, and for 16 on gfx950."""
    chain = [DGEMM.format(8 * at, 8 * at + 7) for at in range(1, between + 2)]
    source = lines(" | ".join([*chain, "s_nop 3", "ds_write_b32 v4, v8"]))
    for target, rule in (("gfx942", on_gfx942), ("gfx950", on_gfx950), ("gfx9-4-generic", on_generic)):
        assert verdicts(source, target) == [(f"hazard/{rule}", 18)]


def test_members_that_disagree_give_one_finding():
    source = lines(f"{DGEMM.format(8, 15)} | v_mov_b32 v4, v8")
    assert verdicts(source, "gfx942") == [("hazard/mfma-result-read", 11)]
    assert verdicts(source, "gfx9-4-generic") == [("hazard/mfma-result-read", 19)]
