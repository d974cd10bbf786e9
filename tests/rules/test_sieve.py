"""The quick proofs that spare the scans most of their work leave out no finding."""

import random
from pathlib import Path

import pytest

import wavesmith
from wavesmith.rules.hazards import scan
from wavesmith.rules.waits import leftovers, paths

MFMAS = [
    f"v_mfma_f32_16x16x16f16 a[{at}:{at + 3}], v[2:3], v[4:5], {addend}"
    for at in (0, 2, 4)
    for addend in (f"a[{at}:{at + 3}]", "a[0:3]", "a[8:11]")
]
MEMORY = ["global_load_dword v1, v[2:3], off", "global_load_dword v4, v[6:7], off", "ds_read_b32 v5, v0"]
MEMORY += ["s_load_dword s4, s[0:1], 0", "s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(0)", "s_waitcnt lgkmcnt(1)"]
LOADS = ["global_load_dword v{}, v[2:3], off"] * 3 + ["ds_read_b32 v{}, v0"]
JOINT_WAITS = ["s_waitcnt vmcnt({})"] * 2 + ["s_waitcnt lgkmcnt({})"]
SPLIT_WAITS = ["s_wait_loadcnt {}"] * 2 + ["s_wait_dscnt {}"]


def statements_for(target):
    rows = [line.split(" | ") for line in Path(__file__).with_name("distances.txt").read_text().splitlines()]
    names = {target, "cdna"} if target in ("gfx90a", "gfx942", "gfx950") else {target}
    return [one for row in rows if row[0].startswith("hazard/") and names & set(row[1].split()) for one in row[2:4]]


def random_source(chance, target):
    """From few statements, so that they meet often."""
    pool = [*chance.sample(statements_for(target), 8), *chance.sample(MEMORY, 3), "s_nop 0", "s_nop 3"]
    pool += chance.sample(MFMAS, 2) * chance.choice([0, 4]) if "a[" in "".join(statements_for(target)) else []
    lines = []
    for block in range(5):
        lines += [f"l{block}:", *chance.choices(pool, k=chance.choice([1, 3, 20]))]
        lines += [f"s_cbranch_scc0 l{chance.randrange(5)}"] * chance.randrange(2)
    return "\n".join([*lines, "s_endpgm", ""])


def findings(source, target):
    found = wavesmith.check(source, target, select=["hazard", "wait"])
    return sorted((one.line, one.rule, one.message, one.producer and one.producer.line) for one in found)


@pytest.mark.parametrize("target", ["gfx908", "gfx90a", "gfx942", "gfx950"])
def test_findings_are_those_of_the_whole_scans(target, monkeypatch):
    chance = random.Random(target)
    sources = [random_source(chance, target) for _ in range(40)]
    sifted = [findings(source, target) for source in sources]
    assert sum(map(len, sifted)) > 200
    monkeypatch.setattr(scan.Sieve, "stretches_of", lambda _, block: [(block.start, block.end)])
    follow_every_operation(monkeypatch)
    assert [findings(source, target) for source in sources] == sifted


def follow_every_operation(monkeypatch):
    monkeypatch.setattr(leftovers._Convoys, "met", lambda *_: -1)
    monkeypatch.setattr(paths.Crossings, "_may_conflict", lambda *_: True)


def random_loads(chance, waits):
    """Short blocks, and few uses: one early use of a register keeps every load of it, and would hide a miss."""
    lines = ["s_setreg_imm32_b32 hwreg(26, 0, 2), 2"] * (waits is SPLIT_WAITS and chance.randrange(2))  # expert mode
    free = list(range(10, 40))
    for block in range(6):
        lines.append(f"l{block}:")
        for kind in chance.choices(["load", "wait", "use"], [5, 2, 2], k=chance.randrange(5)):
            if kind == "load":
                lines.append(chance.choice(LOADS).format(free.pop(0)))
            elif kind == "wait":
                lines.append(chance.choice(waits).format(chance.randrange(4)))
            else:
                lines.append(f"v_mov_b32 v{chance.choice([0, 1, 1, 1])}, v{chance.randint(10, free[0])}")
        lines += [f"s_cbranch_scc0 l{chance.randrange(block, 7)}"] * chance.randrange(2)
    return "\n".join([*lines, "l6:", chance.choice(["", "", "s_cbranch_scc0 l2"]), "s_endpgm", ""])


@pytest.mark.parametrize(("target", "waits"), [("gfx942", JOINT_WAITS), ("gfx1250", SPLIT_WAITS)])
def test_no_operation_is_dropped_that_a_later_block_uses_early(target, waits, monkeypatch):
    chance = random.Random(target)
    sources = [random_loads(chance, waits) for _ in range(120)]
    sifted = [findings(source, target) for source in sources]
    assert sum(map(len, sifted)) > 100
    follow_every_operation(monkeypatch)
    assert [findings(source, target) for source in sources] == sifted


@pytest.mark.parametrize("swapped", [False, True])
def test_a_load_that_only_one_arm_leaves_in_flight_is_kept_at_the_join(swapped):
    arms = ["global_load_dword v5, v[2:3], off", "s_nop 0"][:: -1 if swapped else 1]
    source = ["global_load_dword v4, v[2:3], off", "s_cbranch_scc0 other", arms[0], "s_branch join", "other:", arms[1]]
    source += ["join:", "s_waitcnt vmcnt(1)", "v_mov_b32 v1, v4", "s_endpgm", ""]
    assert [(line, producer) for line, _, _, producer in findings("\n".join(source), "gfx942")] == [(9, 1)]
