"""The verdicts on small random programs, against a run of each program on every value of its inputs."""

from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

import wavesmith

WORD = 0xFFFFFFFF
LABELS, STEPS = 4, 120
EDGES = (0, 1, 2, 3, 4, 33, 64, 0x7FFFFFFF, 0x80000000, WORD)


def signed(word):
    return (word ^ 0x80000000) - 0x80000000


def nonzero(word):
    return word & WORD, word & WORD != 0


# Written here, and not taken from the product, so that this is a second opinion. Each gives its result and SCC.
ALU = {
    "s_add_u32": lambda a, b, scc: (a + b & WORD, a + b > WORD),
    "s_sub_u32": lambda a, b, scc: (a - b & WORD, a < b),
    "s_and_b32": lambda a, b, scc: nonzero(a & b),
    "s_or_b32": lambda a, b, scc: nonzero(a | b),
    "s_xor_b32": lambda a, b, scc: nonzero(a ^ b),
    "s_lshl_b32": lambda a, b, scc: nonzero(a << (b & 31)),
    "s_lshr_b32": lambda a, b, scc: nonzero(a >> (b & 31)),
    "s_ashr_i32": lambda a, b, scc: nonzero(signed(a) >> (b & 31)),
    "s_mul_i32": lambda a, b, scc: (a * b & WORD, scc),
    "s_min_i32": lambda a, b, scc: (min(a, b, key=signed), signed(a) < signed(b)),
    "s_cselect_b32": lambda a, b, scc: (a if scc else b, scc),
}
COMPARES = {
    "s_cmp_eq_u32": lambda a, b: a == b,
    "s_cmp_lg_u32": lambda a, b: a != b,
    "s_cmp_lt_u32": lambda a, b: a < b,
    "s_cmp_ge_u32": lambda a, b: a >= b,
    "s_cmp_gt_i32": lambda a, b: signed(a) > signed(b),
    "s_cmp_le_i32": lambda a, b: signed(a) <= signed(b),
    "s_bitcmp1_b32": lambda a, b: a >> (b & 31) & 1,
}
MFMA = "v_mfma_f32_16x16x16_f16"  # its result needs 7 wait states

sgprs = st.sampled_from(["s4", "s5", "s6"])
sources = st.one_of(sgprs, st.sampled_from([0, 1, 1, 2, 3, 32, -1]))
vgprs = st.sampled_from(["v1", "v2"])
labels = st.integers(0, LABELS - 1).map("l{}".format)
branches = st.tuples(st.sampled_from(["s_cbranch_scc0", "s_cbranch_scc1"]), labels)
tests = st.tuples(st.tuples(st.sampled_from(list(COMPARES)), sgprs, sources), branches)
singles = st.one_of(
    st.tuples(st.sampled_from(list(ALU)), sgprs, sgprs, sources),
    st.tuples(st.just("s_mov_b32"), sgprs, sources),
    st.builds(lambda counter, step: ("s_add_u32", counter, counter, step), sgprs, st.sampled_from([1, 2, -1])),
    st.tuples(st.just("global_load_dword"), vgprs, st.just("v0"), st.just("s[0:1]")),
    st.tuples(st.just("v_mov_b32"), st.just("v9"), st.sampled_from(["v1", "v2", "v12"])),
    st.integers(0, 2).map(lambda count: ("s_waitcnt", f"vmcnt({count})")),
    st.sampled_from(
        [(MFMA, "v[12:15]", "v[4:5]", "v[6:7]", 0), ("s_nop", 2), ("s_branch", "l3"), ("s_call_b64", "s[30:31]", "f")]
    ),
    branches,
).map(lambda one: (one,))


@st.composite
def programs(draw):
    pieces = draw(st.lists(st.one_of(singles, singles, tests), min_size=6, max_size=18))
    for label in range(LABELS):
        pieces.insert(draw(st.integers(0, len(pieces))), ((f"l{label}:",),))
    function = [one for (one,) in draw(st.lists(singles, max_size=3)) if not one[0].startswith(("s_c", "s_branch"))]
    start = [("s_mov_b32", "s6", 0), ("s_cmp_eq_u32", "s4", "s5")]
    if is_masked := draw(st.booleans()):
        start = [("s_and_b32", "s4", "s4", 3), ("s_and_b32", "s5", "s5", 3), *start]
    ending = [("s_endpgm",), ("f:",), *function, ("s_setpc_b64", "s[30:31]")]
    return [*start, *(one for piece in pieces for one in piece), *ending], range(4) if is_masked else EDGES


def faults_in_run(program, s4, s5):
    """The lines that read a load in flight, with the count that they need, or the result of an MFMA too soon."""
    places = {line[0][:-1]: at for at, line in enumerate(program) if line[0].endswith(":")}
    state, scc, loads, since_mfma, link, at = {"s4": s4, "s5": s5}, False, [], 99, None, 0
    for _ in range(STEPS):
        (name, *operands), at = program[at], at + 1
        values = [one & WORD if isinstance(one, int) else state.get(one) for one in operands]
        if name in ALU:
            state[operands[0]], scc = ALU[name](*values[1:], scc)
        elif name in COMPARES:
            scc = COMPARES[name](*values)
        elif name == "s_mov_b32":
            state[operands[0]] = values[1]
        elif name == "s_branch" or name == f"s_cbranch_scc{int(scc)}":
            at = places[operands[0]]
        elif name in ("s_call_b64", "s_setpc_b64"):
            link, at = at, places["f"] if name == "s_call_b64" else link
        elif name == "global_load_dword":
            loads.insert(0, operands[0])
        elif name == "s_waitcnt":
            del loads[int(operands[0][6]) :]
        elif name == "v_mov_b32" and operands[1] in loads[:63]:
            yield at, "wait/read-before-load", loads.index(operands[1])
        elif name == "v_mov_b32" and operands[1] == "v12" and since_mfma < 7:
            yield at, "hazard/mfma-result-read", since_mfma
        elif name == "s_endpgm":
            return
        since_mfma = 0 if name == MFMA else since_mfma + (3 if name == "s_nop" else not name.endswith(":"))


def compare(program, inputs):
    source = "\n".join(f"{name} {', '.join(map(str, operands))}" for name, *operands in program)
    found = {
        (one.line, one.rule): one.found if one.rule.startswith("hazard") else one.needed
        for one in wavesmith.check(source, "gfx942")
        if one.severity == "error"
    }
    for line, rule, distance in {one for s4, s5 in product(inputs, repeat=2) for one in faults_in_run(program, s4, s5)}:
        assert found.get((line, rule), 99) <= distance, f"line {line} of\n{source}"


@settings(max_examples=400)
@given(programs())
def test_no_fault_on_a_path_that_is_taken_is_missed_or_demoted(drawn):
    compare(*drawn)
