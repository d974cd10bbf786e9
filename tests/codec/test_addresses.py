"""The compact forms of addresses and of lines give what plain lists would."""

import random
from bisect import bisect_left
from itertools import accumulate

import pytest

import wavesmith
from wavesmith.codec import codec_for
from wavesmith.codec.addresses import Addresses
from wavesmith.isa.targets import target_named
from wavesmith.listing.printer import printer_for

TARGET = "gfx1250"
STATEMENTS = [  # of 4, 4, 8, 12 and 16 bytes. The first ends a run
    "s_nop 0",
    "v_mov_b32 v0, v1",
    "v_mov_b32 v0, 0x1234",
    "global_load_b32 v1, v[2:3], off",
    "v_wmma_scale_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[24:39], v[0:7], v40, v41",
]


def random_code(chance, count):
    """With bytes left over at the end."""
    source = "\n".join(chance.choices(STATEMENTS, k=count))
    return wavesmith.assemble(source + "\n", TARGET) + bytes(chance.randrange(4))


@pytest.mark.parametrize("start", [0, (1 << 63) - 64, (1 << 64) - 64])
def test_addresses_agree_with_a_list(start):
    chance = random.Random(start)
    addresses, plain, address = Addresses(), [], start
    assert (addresses.first_from(start), addresses.position_at(start)) == (0, None)
    for _ in range(80):
        address += chance.choice([0, 0, 4, 250, 251, 254, 255, 256, 1 << 40])
        if chance.randrange(2):
            addresses.append(address)
            plain.append(address)
            address += chance.choice([1, 4])
        else:
            code = wavesmith.disassemble(random_code(chance, chance.choice([0, 1, 7, 8, 20])), TARGET)
            *starts, end = accumulate([one.size for one in code], initial=address)
            assert addresses.extend(address, code) == end
            plain, address = plain + starts, end
    assert list(addresses) == list(Addresses(plain)) == plain
    assert [addresses[at] for at in range(-len(addresses), 0)] == plain
    for sought in [one + step for one in plain for step in (-1, 0, 1)]:
        assert addresses.first_from(sought) == bisect_left(plain, sought)
        assert addresses.position_at(sought) == (plain.index(sought) if sought in plain else None)


def test_a_replaced_line_shows_in_every_range_that_has_it_and_in_no_other_copy_of_its_run():
    chance, codec = random.Random(0), codec_for(target_named(TARGET))
    code = random_code(chance, 40)
    code = code[: len(code) & -4] * 3 + bytes(2)
    instructions, printed = codec.decode(code), printer_for(codec).printed(0x100, code)
    lines = [printed.line(position) for position in range(printed.count)]
    assert lines[:-2] == [f"\t{one}" for one in instructions[:-2]]
    starts = list(accumulate([one.size for one in instructions], initial=0x100))
    assert [printed.address_of(position) for position in range(len(starts))] == starts
    owners = [position for position, one in enumerate(instructions) for _ in range(one.size)]
    assert [printed.position_of(0x100 + offset) for offset in range(len(code))] == owners

    untouched = "\n".join(lines)
    for position in chance.choices(range(len(lines)), k=30):
        lines[position] = f"{lines[position]} ; replaced"
        printed.replace(position, lines[position])
        for _ in range(10):
            start, end = sorted(chance.choices(range(len(lines) + 1), k=2))
            assert "\n".join(printed.between(start, end)) == "\n".join(lines[start:end])
    assert "\n".join(printer_for(codec).printed(0, code).between(0, len(lines))) == untouched
