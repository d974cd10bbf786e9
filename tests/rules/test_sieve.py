"""The quick proofs that spare the scans most of their work leave out no finding."""

import random
from pathlib import Path

import pytest

import wavesmith
from wavesmith.rules.hazards import scan
from wavesmith.rules.waits import paths

MFMAS = [
    f"v_mfma_f32_16x16x16f16 a[{at}:{at + 3}], v[2:3], v[4:5], {addend}"
    for at in (0, 2, 4)
    for addend in (f"a[{at}:{at + 3}]", "a[0:3]", "a[8:11]")
]
MEMORY = ["global_load_dword v1, v[2:3], off", "global_load_dword v4, v[6:7], off", "ds_read_b32 v5, v0"]
MEMORY += ["s_load_dword s4, s[0:1], 0", "s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(0)", "s_waitcnt lgkmcnt(1)"]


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
    monkeypatch.setattr(paths.Crossings, "_may_conflict", lambda *_: True)
    assert [findings(source, target) for source in sources] == sifted
