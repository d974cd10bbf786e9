"""Instructions go to other processes and come back the same."""

import copy
import pickle
import subprocess
import sys

import pytest
from support import TARGETS, instructions_of

import wavesmith
from tools.samples import sample_instructions


def looks(one):
    return str(one), one.code, one.size, one.reads, one.writes, one.mode, one.opcode.name


def pickled(value):
    return pickle.loads(pickle.dumps(value))


each_way = pytest.mark.parametrize("duplicate", [pickled, copy.copy, copy.deepcopy])


@pytest.mark.parametrize("target", TARGETS)
def test_every_opcode_pickles(target):
    originals = list(sample_instructions(target, 1))
    assert list(map(looks, pickled(originals))) == list(map(looks, originals))


@each_way
@pytest.mark.parametrize(("wave", "mask"), [(32, "vcc_lo"), (64, "vcc")])
def test_the_wave_size_stays(duplicate, wave, mask):
    text = f"v_cmp_eq_u32_e32 {mask}, v0, v1"
    (compare,) = wavesmith.disassemble(wavesmith.assemble(text, "gfx1100", wave=wave), "gfx1100", wave=wave)
    assert str(duplicate(compare)) == text


@each_way
def test_the_banks_stay(duplicate):
    move = instructions_of("v_mov_b32 v1, v2", "gfx1250")[0].in_mode(0x41)
    assert wavesmith.register_names(duplicate(move).writes) == ("v257",)
    assert looks(duplicate(move)) == looks(move)


@each_way
def test_data_stays_data(duplicate):
    data = wavesmith.disassemble(b"\xff" * 5, "gfx942")
    assert [str(duplicate(one)) for one in data] == [".long 0xffffffff", ".byte 0xff"]


def test_a_fresh_process_loads_one():
    stored = pickle.dumps(instructions_of("s_nop 3", "gfx942")[0])
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).wait_states)"
    assert subprocess.run([sys.executable, "-c", script], input=stored, capture_output=True).stdout.strip() == b"4"
