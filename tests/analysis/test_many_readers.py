"""One block with many instructions whose inputs are asked for."""

from support import traced

import wavesmith


def steps(count):
    source = "s_mov_b32 s4, 2\ns_setreg_b32 hwreg(26, 0, 2), s4\n" * count + "s_endpgm\n"
    return traced(wavesmith.check, source, "gfx1250")[1]


def test_the_work_is_linear_in_the_readers():
    steps(100)  # loads the tables
    assert steps(1000) < 6 * steps(200)
