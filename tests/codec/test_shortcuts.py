"""The quick ways give what the careful ones do."""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tools.samples import sample_instructions
from wavesmith.codec import codec_for
from wavesmith.deferred import Symbol
from wavesmith.errors import StatementError
from wavesmith.expressions import parse_expression
from wavesmith.formulas import formula_of
from wavesmith.isa import registers
from wavesmith.isa.targets import target_named

COUNTED = registers.SGPRS | registers.VGPRS


class Numbers(dict):
    def lookup(self, name):
        return self.get(name, Symbol(name))


def carefully(codec, statement, numbers=()):
    try:
        return codec.parser._carefully(statement, Numbers(numbers))[0]
    except StatementError:
        return None


@pytest.fixture(scope="module", params=["gfx942", "gfx1250"])
def samples(request):
    generator = random.Random(0)
    found = sample_instructions(request.param, 1, wanted=lambda _: generator.random() < 0.2)
    return codec_for(target_named(request.param)), [str(one) for one in found if one.operands]


def test_what_the_words_allow_is_legal_as_a_whole(samples):
    codec, lines = samples
    generator, accepted = random.Random(0), 0
    others = [word.rstrip(",") for line in lines for word in line.split()[1:]]
    for words in map(str.split, lines * 4):
        at = generator.randrange(1, len(words))
        words[at] = generator.choice(others) + "," * words[at].endswith(",")
        if quick := codec.parser.words.encode(" ".join(words)):
            careful, accepted = carefully(codec, " ".join(words)), accepted + 1
            assert (quick.bits, quick.registers & COUNTED) == (careful.bits, careful.touches & COUNTED)
    assert accepted > 100


def test_a_folded_statement_means_the_same_for_any_values(samples):
    codec, lines = samples
    for line in lines:
        statement = re.sub(r"\bv(\d+)\b", r"v[ x + \1 ]", re.sub(r"\b(offset:\d+)\b", r"\1 - x", line))
        if template := codec.parser.folder.learn(statement, {"x": 0}):
            for numbers in ({"x": 0}, {"x": 2}, {"x": -1}):
                quick = codec.parser.parse_constant(template.filled(numbers))
                careful = carefully(codec, statement, numbers)
                assert quick is None or quick.bits == careful.bits
    assert sum(" x " in statement for statement in codec.parser.folder.templates) > 100


@pytest.mark.parametrize("statement", ["s_add_u32 s0, (x)(x)", "s_mov_b32 s0, y", "s_version UC_VERSION_GFX11"])
def test_what_is_not_folded(statement):
    assert codec_for(target_named("gfx1100")).parser.folder.learn(statement, {"x": 1, "UC_VERSION_GFX11": 0}) is None


@pytest.mark.parametrize("target", ["gfx950", "gfx1250"])
def test_a_plain_text_is_that_of_a_legal_instruction_which_hides_nothing(target):
    codec, generator, plain = codec_for(target_named(target)), random.Random(0), 0
    for _ in range(3000):
        code = (generator.getrandbits(160) & (generator.getrandbits(160) | 0xFF000000)).to_bytes(20, "little")
        opcode, low, high, _ = codec.decoder.identify(code, 0, None)
        if text := codec.plain_text(opcode, low, high, ""):
            instruction, plain = codec.decode(code)[0], plain + 1
            assert (text, codec.hidden_bits(instruction)) == (str(instruction), 0)
    assert plain > 500


OPERATORS = st.sampled_from(["+", "-", "*", "/", "%", "<<", ">>", "&", "==", "<", "&&"])
EXPRESSIONS = st.recursive(
    st.sampled_from(["x", "y", "-x", "3", "0x7fffffffffffffff"]),
    lambda parts: st.builds("({} {} {})".format, parts, OPERATORS, parts),
    max_leaves=8,
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(EXPRESSIONS, st.integers(-(1 << 63), (1 << 63) - 1), st.integers(-2, 2))
def test_a_formula_has_the_value_of_its_expression(text, x, y):
    numbers, formula = Numbers(x=x, y=y), formula_of(text)
    try:
        expected = parse_expression(text, 0, numbers)[0]
    except StatementError:
        expected = None
    assert (formula and formula.value(numbers)) == expected


def test_a_run_of_bytes_is_read_anew_where_what_follows_could_change_it():
    decode = codec_for(target_named("gfx942")).decode
    move, literal = bytes.fromhex("ff02007e"), bytes.fromhex("000080bf")  # the literal is s_nop 0 too
    for _ in range(2):
        assert list(map(str, decode(move))) == [".long 0x7e0002ff"]
        assert list(map(str, decode(move + literal + literal))) == ["v_mov_b32_e32 v0, lit(0xbf800000)", "s_nop 0"]


@pytest.mark.parametrize("target", ["gfx900", "gfx942", "gfx1030", "gfx1100", "gfx1250"])
def test_what_has_no_operands_assembles_to_the_bits_that_it_was_read_from(target):
    codec, generator, tried = codec_for(target_named(target)), random.Random(0), 0
    for opcode in map(codec.opcodes.at, range(len(codec.opcodes.table.lines))):
        for _ in range(0 if opcode.slots else 4):
            bits = opcode.fixed ^ generator.getrandbits(8 * opcode.size) & ~opcode.fixed_mask
            instruction = codec.decode(bits.to_bytes(opcode.size, "little"))[0]
            if (hidden := codec.hidden_bits(instruction)) is not None:
                tried += 1
                assert codec.parse(str(instruction))[0].bits ^ hidden == instruction.bits
    assert tried > 40


def test_the_first_row_of_a_name_is_that_of_the_index():
    table = codec_for(target_named("gfx1250")).opcodes.table
    for name in ("s_wait_loadcnt", "s_wait_loadcnt_dscnt", "s_wait_alu"):
        assert table.first_named(name) == table.by_name[name][0]


def test_an_index_mode_hides_bits_only_beyond_its_four():
    codec = codec_for(target_named("gfx942"))
    hidden = [codec.hidden_bits(codec.decode(bytes([0, mode, 0x11, 0xBF]))[0]) for mode in (0, 15, 16)]
    assert hidden == [0, 0, None]


@pytest.mark.parametrize("target", ["gfx908", "gfx950", "gfx1030", "gfx1100", "gfx1250"])
def test_the_flags_for_scalar_registers_miss_none(target):
    """The scans trust them, and then leave the sets of registers alone."""
    found = list(sample_instructions(target, 1))
    assert {one.uses_scalars for one in found} == {one.writes_scalars for one in found} == {False, True}
    assert [str(one) for one in found if one.writes & registers.NO_VECTOR and not one.writes_scalars] == []
    others = registers.NO_VECTOR & ~registers.EXEC
    assert [str(one) for one in found if one.touches & others and not one.uses_scalars] == []
