"""The scalar definitions, against values worked out by hand, formulas on unbounded integers, and the opcode tables."""

import operator

import pytest
from hypothesis import given, settings, strategies
from semantics.harness import WORDS, by_name, every_opcode, parsed, reader, signed
from support import TARGETS

from tools.isa_tables.operations import operation_of
from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.isa.opcodes import Row, table_of
from wavesmith.isa.operations import Gap
from wavesmith.isa.targets import target_named
from wavesmith.semantics.arithmetic import INTEGERS
from wavesmith.semantics.operations import definition_of
from wavesmith.semantics.scalar import destination, execute, is_taken

ONES, NEXT = 0xFFFFFFFF, 0x5_0000_0104


def results(text, target="gfx942", **values):
    return by_name(execute(parsed(text, target), INTEGERS, reader(**values), NEXT))


def field(value, control, size, is_signed):
    width = control >> 16 & 127
    part = (signed(value, size) if is_signed else value) >> control % size & 2**width - 1
    return signed(part, width) if is_signed and width else part


def bits(value, size):
    return f"{value:0{size}b}"


def with_nonzero(value, size):
    return value, value % 2**size != 0


def with_carry(value):
    return value, not 0 <= value < 2**32


def with_overflow(value):
    return value, not -(2**31) <= value < 2**31


LOGIC = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "nand": lambda x, y: ~(x & y),
    "nor": lambda x, y: ~(x | y),
    "xnor": lambda x, y: ~(x ^ y),
    "andn2": lambda x, y: x & ~y,
    "orn2": lambda x, y: x | ~y,
}
RELATIONS = {name: getattr(operator, name.replace("lg", "ne")) for name in ("eq", "lg", "lt", "le", "gt", "ge")}


def formulas(size, d, x, y, scc):
    """By text: the destination's value and SCC, with None for one that is not written. `n` is y as a word."""
    n, i, j, b = y % 2**32, signed(x, size), signed(y, size), f"b{size}"
    found = {f"s_{name}_{b} D, X, Y": with_nonzero(one(x, y), size) for name, one in LOGIC.items()} | {
        f"s_mov_{b} D, X": (x, None),
        f"s_not_{b} D, X": with_nonzero(~x, size),
        f"s_cselect_{b} D, X, Y": (x if scc else y, None),
        f"s_cmov_{b} D, X": (x if scc else d, None),
        f"s_lshl_{b} D, X, s4": with_nonzero(x << n % size, size),
        f"s_lshr_{b} D, X, s4": with_nonzero(x >> n % size, size),
        f"s_ashr_i{size} D, X, s4": with_nonzero(i >> n % size, size),
        f"s_bfe_u{size} D, X, s4": with_nonzero(field(x, n, size, False), size),
        f"s_bfe_i{size} D, X, s4": with_nonzero(field(x, n, size, True), size),
        f"s_bfm_{b} D, s2, s4": (2 ** (x % size) - 1 << n % size, None),
        f"s_bitset0_{b} D, s4": (d & ~(1 << n % size), None),
        f"s_bitset1_{b} D, s4": (d | 1 << n % size, None),
        f"s_bitcmp0_{b} X, s4": (None, not x >> n % size & 1),
        f"s_bitcmp1_{b} X, s4": (None, x >> n % size & 1),
        f"s_brev_{b} D, X": (int(bits(x, size)[::-1], 2), None),
        f"s_wqm_{b} D, X": (int("".join("0" if one == "0" else "f" for one in f"{x:x}"), 16), x != 0),
        f"s_quadmask_{b} D, X": (int("".join("0" if one == "0" else "1" for one in f"{x:x}"), 2), x != 0),
        f"s_bcnt0_i32_{b} s0, X": with_nonzero(bits(x, size).count("0"), 32),
        f"s_bcnt1_i32_{b} s0, X": with_nonzero(bits(x, size).count("1"), 32),
        f"s_ff0_i32_{b} s0, X": (bits(x, size)[::-1].find("0"), None),
        f"s_ff1_i32_{b} s0, X": (bits(x, size)[::-1].find("1"), None),
        f"s_flbit_i32_{b} s0, X": (bits(x, size).find("1"), None),
        f"s_flbit_i32{'_i64' * (size == 64)} s0, X": (bits(x, size).find("0" if i < 0 else "1"), None),
        f"s_cmp_eq_u{size} X, Y": (None, x == y),
        f"s_cmp_lg_u{size} X, Y": (None, x != y),
    }
    if size == 64:
        return found | {
            "s_add_nc_u64 D, X, Y": (x + y, None),
            "s_sub_nc_u64 D, X, Y": (x - y, None),
            "s_mul_u64 D, X, Y": (x * y, None),
            "s_bitreplicate_b64_b32 D, s4": (int("".join(2 * one for one in bits(n, 32)), 2), None),
        }
    for name, holds in RELATIONS.items():
        found[f"s_cmp_{name}_u32 X, Y"], found[f"s_cmp_{name}_i32 X, Y"] = (None, holds(x, y)), (None, holds(i, j))
        found[f"s_cmpk_{name}_u32 X, 0xffff"] = None, holds(x, 0xFFFF)
        found[f"s_cmpk_{name}_i32 X, 0xffff"] = None, holds(i, -1)
    found |= {f"s_lshl{count}_add_u32 D, X, Y": with_carry((x << count) + y) for count in (1, 2, 3, 4)}
    return found | {
        "s_add_u32 D, X, Y": with_carry(x + y),
        "s_sub_u32 D, X, Y": with_carry(x - y),
        "s_addc_u32 D, X, Y": with_carry(x + y + scc),
        "s_subb_u32 D, X, Y": with_carry(x - y - scc),
        "s_add_i32 D, X, Y": with_overflow(i + j),
        "s_sub_i32 D, X, Y": with_overflow(i - j),
        "s_addk_i32 D, 0xfffe": with_overflow(signed(d) - 2),
        "s_mulk_i32 D, 0xfffe": (d * -2, None),
        "s_cmovk_i32 D, 0xfffe": (-2 if scc else d, None),
        "s_mul_i32 D, X, Y": (i * j, None),
        "s_mul_hi_u32 D, X, Y": (x * y >> 32, None),
        "s_mul_hi_i32 D, X, Y": (i * j >> 32, None),
        "s_min_u32 D, X, Y": (min(x, y), x < y),
        "s_min_i32 D, X, Y": (min(i, j), i < j),
        "s_max_u32 D, X, Y": (max(x, y), x >= y),
        "s_max_i32 D, X, Y": (max(i, j), i >= j),
        "s_abs_i32 D, X": (abs(i), i != 0),
        "s_absdiff_i32 D, X, Y": (abs(signed(i - j)), x != y),
        "s_sext_i32_i8 D, X": (signed(x, 8), None),
        "s_sext_i32_i16 D, X": (signed(x, 16), None),
        "s_pack_ll_b32_b16 D, X, Y": (x % 65536 + y % 65536 * 65536, None),
        "s_pack_lh_b32_b16 D, X, Y": (x % 65536 + y // 65536 * 65536, None),
        "s_pack_hl_b32_b16 D, X, Y": (x // 65536 + y % 65536 * 65536, None),
        "s_pack_hh_b32_b16 D, X, Y": (x // 65536 + y // 65536 * 65536, None),
    }


CONTROLS = strategies.builds(lambda width, offset: width << 16 | offset, *[strategies.integers(0, 70)] * 2)


@pytest.mark.parametrize("size", [32, 64])
@settings(max_examples=150)
@given(strategies.tuples(WORDS, WORDS, WORDS, WORDS, WORDS | CONTROLS, WORDS), strategies.integers(0, 1))
def test_agrees_with_unbounded_integers(size, words, scc):
    values = {f"s{number}": word for number, word in enumerate(words)}
    d, x, y = ((words[at] | words[at + 1] << 32) % 2**size for at in (0, 2, 4))
    for form, (value, flag) in formulas(size, d, x, y, scc).items():
        text = form
        for letter, number in (("D", 0), ("X", 2), ("Y", 4)):
            text = text.replace(letter, f"s{number}" if size == 32 else f"s[{number}:{number + 1}]")
        wanted = {} if flag is None else {"scc": int(flag)}
        if value is not None:
            wanted |= {f"s{at}": value >> 32 * at & ONES for at in range(size // 32 if " D" in form else 1)}
        is_recent = form.startswith(("s_add_nc", "s_sub_nc", "s_mul_u64", "s_pack_hl"))
        assert results(text, "gfx1200" if is_recent else "gfx942", scc=scc, **values) == wanted, text


@pytest.mark.parametrize(
    ("target", "text", "wanted"),
    [
        ("gfx942", "s_movk_i32 s0, 0x8000", {"s0": 0xFFFF8000}),
        ("gfx942", "s_mov_b32 s0, 1.0", {"s0": 0x3F800000}),
        ("gfx942", "s_mov_b64 s[0:1], 1.0", {"s0": 0, "s1": 0x3FF00000}),
        ("gfx942", "s_mov_b64 s[0:1], -2", {"s0": ONES - 1, "s1": ONES}),
        ("gfx942", "s_mov_b64 s[0:1], 0x80000000", {"s0": 0x80000000, "s1": 0}),
        ("gfx942", "s_ashr_i64 s[0:1], 0x80000000, 4", {"s0": 0xF8000000, "s1": ONES, "scc": 1}),
        ("gfx1250", "s_ashr_i64 s[0:1], lit(0x80000000), 4", {"s0": 0xF8000000, "s1": ONES, "scc": 1}),
        ("gfx1250", "s_ashr_i64 s[0:1], lit64(0x80000000), 4", {"s0": 0x08000000, "s1": 0, "scc": 1}),
        ("gfx1250", "s_mov_b64 s[0:1], 0x123456789a", {"s0": 0x3456789A, "s1": 0x12}),
        ("gfx942", "s_absdiff_i32 s0, 0x80000000, 1", {"s0": 0x7FFFFFFF, "scc": 1}),
        ("gfx942", "s_flbit_i32 s0, 0xffff3333", {"s0": 16}),
        ("gfx942", "s_mov_b64 s[0:1], src_scc", {"s0": 1, "s1": 0}),
        ("gfx942", "s_mov_b32 s0, src_vccz", {"s0": 1}),
        ("gfx942", "s_mov_b32 s0, src_execz", {"s0": 0}),
        ("gfx1100", "s_sub_u32 null, null, 1", {"scc": 1}),
        ("gfx942", "s_getpc_b64 s[0:1]", {"s0": 0x104, "s1": 5}),
        ("gfx942", "s_call_b64 s[0:1], 3", {"s0": 0x104, "s1": 5}),
        ("gfx1250", "s_swap_pc_i64 s[0:1], s[2:3]", {"s0": 0x104, "s1": 5}),
        ("gfx942", "s_and_saveexec_b64 s[0:1], 5", {"s0": 12, "s1": 1, "exec_lo": 4, "exec_hi": 0, "scc": 1}),
        ("gfx942", "s_andn2_saveexec_b64 s[0:1], 4", {"s0": 12, "s1": 1, "exec_lo": 0, "exec_hi": 0, "scc": 0}),
        ("gfx942", "s_andn1_wrexec_b64 s[0:1], 5", {"s0": 8, "s1": 1, "exec_lo": 8, "exec_hi": 1, "scc": 1}),
        ("gfx1100", "s_or_not0_saveexec_b32 s0, -2", {"s0": 12, "exec_lo": 13, "scc": 1}),
        ("gfx1100", "s_or_not1_saveexec_b32 s0, 4", {"s0": 12, "exec_lo": ONES - 8, "scc": 1}),
        ("gfx942", "s_nop 0", {}),
        ("gfx942", "s_mov_b64 s[0:1], src_shared_base", None),
        ("gfx942", "s_getreg_b32 s0, hwreg(HW_REG_MODE)", None),
        ("gfx942", "s_movrels_b32 s0, s2", None),
        ("gfx942", "s_load_dword s0, s[2:3], 0", None),
        ("gfx1200", "s_add_f32 s0, s2, s3", None),
        ("gfx942", "v_cmp_eq_u32 vcc, 0, v0", None),
    ],
)
def test_known_results(target, text, wanted):
    assert results(text, target, scc=1, vcc_lo=0, vcc_hi=0, exec_lo=12, exec_hi=1) == wanted


@pytest.mark.parametrize(
    ("condition", "wave", "wanted"),
    [
        ("scc0", 32, 0),
        ("scc1", 32, 1),
        ("vccz", 32, 1),
        ("vccz", 64, 0),
        ("vccnz", 64, 1),
        ("execz", 32, 0),
        ("execnz", 32, 1),
        ("cdbgsys", 32, None),
    ],
)
def test_branches(condition, wave, wanted):
    read = reader(scc=1, vcc_lo=0, vcc_hi=8, exec_lo=2)
    assert is_taken(parsed(f"s_cbranch_{condition} 1", "gfx1100", wave), INTEGERS, read) == wanted


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("s_set_pc_i64 s[2:3]", (8, 9)),
        ("s_swap_pc_i64 s[2:3], s[2:3]", (8, 9)),
        ("s_add_pc_i64 s[2:3]", (0x10C, 14)),
        ("s_add_pc_i64 lit(0xfffffe00)", (0xFFFFFF04, 4)),
        ("s_rfe_i64 s[2:3]", None),
        ("s_mov_b64 s[0:1], s[2:3]", None),
    ],
)
def test_destinations(text, wanted):
    assert destination(parsed(text, "gfx1250"), INTEGERS, reader(s2=8, s3=9), NEXT) == wanted


def specimens(target):
    """Each scalar opcode that has an operation, on s[8:9], s[2:3] and s[4:5]."""
    for opcode in every_opcode(target, "salu"):
        places, numbers = opcode.format.places, {"sdst": 8, "src0": 2, "src1": 4}
        bits = sum(places[name].field.put(number) for name, number in numbers.items() if name in opcode.positions)
        if not isinstance(opcode.operation, Gap):
            yield Instruction(opcode, opcode.fixed | bits, opcode.size)
        elif opcode.operation is Gap.NONE and not opcode.traits & traits.CALL:
            assert not opcode.writes and not any(slot.is_written for slot in opcode.slots), opcode


@pytest.mark.parametrize("target", TARGETS)
def test_uses_the_registers_that_the_table_lists(target):
    checked = 0
    for instruction in specimens(target):
        if not definition_of(instruction.opcode.operation):
            continue
        seen = set()

        def read(bit, seen=seen):
            seen.add(bit)
            return 1

        written = execute(instruction, INTEGERS, read, NEXT)
        if written is None:
            assert target.startswith("gfx1") and instruction.opcode.name.endswith("exec_b64"), "but for wave32"
            continue
        is_taken(instruction, INTEGERS, read)
        destination(instruction, INTEGERS, read, NEXT)
        assert seen == set(registers.members(instruction.reads)), instruction
        assert sorted(bit for bit, _ in written) == list(registers.members(instruction.writes)), instruction
        checked += 1
    assert checked > 120


def meaning(operation):
    """Types such as b32 and u32 differ in name only."""
    if isinstance(operation, Gap):
        return operation
    return operation.name, [(one.name, one.part) for one in operation.arguments]


def test_a_renamed_opcode_keeps_its_operation():
    names = {opcode.name: opcode.operation for target in TARGETS for opcode in every_opcode(target, "salu")}
    renamed = 0
    for target in TARGETS:
        rows = table_of(target_named(target).processor)
        for row in map(rows.row, range(len(rows.lines))):
            for alias in set(row.aliases.split()) & set(names):
                renamed += 1
                assert meaning(names[alias]) == meaning(names[row.mnemonic]), alias
    assert renamed > 40


def test_the_generator_guesses_no_operation_for_an_opcode_that_it_does_not_know():
    row = Row("s_novel_b32", "", "SOP1", "0", *[""] * 8)
    assert operation_of(row, row.mnemonic, ["salu"]) == "undefined"
