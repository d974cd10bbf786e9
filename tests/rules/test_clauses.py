"""What each GPU lets an s_clause hold, and that rewrites keep to it."""

import pytest

import wavesmith

TARGETS = ("gfx1100", "gfx1200", "gfx1250")
CLAUSE_RULES = ["clause-member", "clause-alu-wait", "clause-length", "long-clause"]
LOAD, STORE = "global_load_b32 v1, v0, s[0:1]", "global_store_b32 v0, v2, s[0:1]"
IMAGE = "image_load v3, v0, s[8:15] dmask:1 dim:SQ_RSRC_IMG_1D"
SCALED = "v_wmma_scale_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[24:39], v[0:7], v40, v41"
ADD = "v_add_f32 v50, v51, v52"


def clause(*members, operand=None):
    return "\n".join([f"s_clause {len(members) - 1 if operand is None else operand}", *members, "s_endpgm", ""])


def findings(source, target):
    return wavesmith.check(source, target, select=CLAUSE_RULES)


# For each target in turn: y if the clause is legal, n if not, and - if it does not assemble.
@pytest.mark.parametrize(
    ("members", "verdicts"),
    [
        ((LOAD, "scratch_load_b32 v2, off, s0"), "yyy"),
        ((LOAD, STORE), "nny"),
        ((STORE, "global_atomic_add_u32 v0, v2, s[0:1]"), "nny"),
        ((LOAD, "flat_load_b32 v2, v[4:5]"), "nnn"),
        ((LOAD, IMAGE), "ny-"),
        (("ds_load_b32 v1, v0", "ds_store_b32 v0, v2"), "yyy"),
        (("ds_load_b32 v1, v0", "ds_store_b32 v0, v2 gds"), "n--"),
        ((LOAD, "ds_load_b32 v2, v0"), "nnn"),
        ((LOAD, "ds_atomic_async_barrier_arrive_b64 v0"), "--y"),
        ((LOAD, "tensor_load_to_lds s[0:3], s[4:11]"), "--n"),
        (("s_load_b32 s4, s[0:1], 0", "s_dcache_inv"), "nnn"),
        ((ADD, ADD), "yyy"),
        ((ADD, "v_interp_p10_f32 v0, v1, v2, v3"), "nn-"),
        ((LOAD, "s_nop 0", LOAD), "yyy"),
        (("s_nop 0", LOAD, LOAD), "nnn"),
        ((LOAD, "s_sleep 1", LOAD), "ynn"),
        ((LOAD, "s_waitcnt vmcnt(0)", LOAD), "n--"),
        ((LOAD, "s_wait_loadcnt 0", LOAD), "-yy"),
        ((LOAD, "s_clause 1", LOAD, LOAD), "nnn"),
        (("s_trap 2", "s_mov_b32 s0, 0"), "-yy"),
    ],
)
def test_members(members, verdicts):
    for target, verdict in zip(TARGETS, verdicts, strict=True):
        if verdict != "-":
            source = clause(*members)
            assert [one.rule for one in findings(source, target)] == ["encoding/clause-member"] * (verdict == "n")
            assert findings(wavesmith.fix(source, target, select=CLAUSE_RULES), target) == []


def test_a_scaled_wmma_counts_as_two_and_may_not_come_last():
    assert findings(clause(SCALED, ADD, operand=2), "gfx1250") == []
    (finding,) = findings(clause(ADD, SCALED, operand=2), "gfx1250")
    assert (finding.line, finding.producer.line) == (1, 3)


def test_each_part_of_a_broken_clause_starts_with_its_type():
    assert findings(clause(LOAD, LOAD, "s_nop 0", LOAD, LOAD, operand=0x304), "gfx1100") == []
    assert len(findings(clause(LOAD, LOAD, LOAD, "s_nop 0", LOAD, operand=0x304), "gfx1100")) == 1


@pytest.mark.parametrize(("members", "mended"), [((STORE, STORE, ADD), "s_clause 0x1"), ((STORE, ADD), "s_nop 0")])
def test_fix_changes_only_the_s_clause(members, mended):
    first, *rest = wavesmith.fix(clause(*members), "gfx1200").splitlines()
    assert (first.partition(";")[0].strip(), rest) == (mended, [*members, "s_endpgm"])


@pytest.mark.parametrize(
    "source",
    [
        clause("global_load_b32 v300, v0, s[0:1]", "s_set_vgpr_msb 0", "global_load_b32 v301, v0, s[0:1]"),
        clause("inside:", "global_load_b32 v300, v0, s[0:1]", LOAD, operand=1) + "s_branch inside\n",
        clause(*[f"global_load_b32 v{1 + number % 2 * 256}, v0, s[0:1]" for number in range(40)]),
    ],
    ids=["a switch is dropped", "a switch comes first", "too many switches"],
)
def test_lower_leaves_a_legal_clause(source):
    assert findings(wavesmith.lower(source, "gfx1250"), "gfx1250") == []
