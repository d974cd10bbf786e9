"""What the tables promise for the sake of speed holds for every opcode."""

import pytest

from tools.samples import sample_instructions
from wavesmith.rules.hazards import HAZARDS

NARROWED = [one for one in dict.fromkeys(row.producer for row in HAZARDS) if one.only]


@pytest.mark.parametrize("producer", NARROWED, ids=lambda one: one.side.what)
@pytest.mark.parametrize("target", ["gfx950", "gfx1030"])
def test_a_producer_selects_nothing_of_the_opcodes_that_it_passes_over(producer, target):
    side = producer.side
    passed_over = list(
        sample_instructions(target, 2, wanted=lambda one: side.admits(one.traits) and not producer.only(one))
    )
    assert len(passed_over) > 100
    assert [str(one) for one in passed_over if side.select(one) & side.within] == []
