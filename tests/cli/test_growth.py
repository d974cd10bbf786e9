"""Work and output grow no faster than the input. Steps and bytes are counted, since times vary."""

import json

import pytest
from support import run, traced

import wavesmith
from wavesmith.cli import main
from wavesmith.report import rows

KERNEL = """
.section .text.k{0},"ax",@progbits
k{0}: s_endpgm
.rodata
.amdhsa_kernel k{0}
.amdhsa_next_free_sgpr 8
.amdhsa_next_free_vgpr 8
.amdhsa_accum_offset 8
.end_amdhsa_kernel
"""


def steps_to_check(source):
    findings, steps = traced(wavesmith.check, source, "gfx942")
    assert findings == []
    return steps


def test_each_section_costs_the_same():
    few, many = ("".join(map(KERNEL.format, range(count))) for count in (50, 500))
    wavesmith.check(few, "gfx942")  # loads the tables
    assert steps_to_check(many) < 11 * steps_to_check(few)


def test_the_page_prepares_a_long_data_line_once(folder, monkeypatch, capfd):
    prepared, printable = [], rows.printable
    monkeypatch.setattr(rows, "printable", lambda text: prepared.append(text) or printable(text))
    (folder / "k.s").write_text(f".long {', '.join(['0xbf800000'] * 2000)}\nv_exp_f32 v0, v1\nv_add_f32 v2, v0, v3\n")
    assert main(["check", "--target", "gfx942", "--format", "html", "k.s"]) == 1
    assert sum(text.startswith(".long") for text in prepared) == 1
    assert capfd.readouterr().out.count(".long 0xbf800000") == 1


@pytest.mark.parametrize(("depth", "kept"), [(8, [7, 6, 5, 4, 3, 2, 1, 0]), (15, [14, 13, 12, 11, 3, 2, 1, 0])])
def test_sarif_keeps_the_ends_of_a_deep_chain(folder, depth, kept):
    for level in range(depth):
        (folder / f"{level}.s").write_text(f'.include "{level + 1}.s"\n')
    (folder / f"{depth}.s").write_text("v_exp_f32 v0, v1\nv_add_f32 v2, v0, v3\n")
    report = json.loads(run("check", "--target", "gfx942", "--format", "sarif", "0.s").stdout)
    (result,) = report["runs"][0]["results"]
    files = [one["physicalLocation"]["artifactLocation"]["uri"] for one in result["relatedLocations"]]
    assert files == [f"{level}.s" for level in (depth, *kept)]
