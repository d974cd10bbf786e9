"""One block with many instructions whose inputs are asked for."""

import sys

import wavesmith


def steps(count):
    source, events = "s_mov_b32 s4, 2\ns_setreg_b32 hwreg(26, 0, 2), s4\n" * count + "s_endpgm\n", []

    def trace(*_):
        events.append(None)
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        wavesmith.check(source, "gfx1250")
    finally:
        sys.settrace(before)
    return len(events)


def test_the_work_is_linear_in_the_readers():
    steps(100)  # loads the tables
    assert steps(1000) < 6 * steps(200)
