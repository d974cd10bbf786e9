"""Findings name the line of C or Python, and one fault is one entry."""

import json
import random
import re
import subprocess
import sys
from io import BytesIO
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile
from support import lines, llvm_object, needs_llvm, run, run_llvm

import wavesmith

MFMA = "v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], v[8:11]"
TARGET = '.amdgcn_target "amdgcn-amd-amdhsa--gfx942"'
USES = "v_mov_b32 v8, 0 | v_mov_b32 v0, 0 | v_mov_b32 v12, v1"
SOURCE = lines(
    f'{TARGET} | .file 1 "/w" "k.c" | .file 2 "inc" "h;.h" | .loc 1 2 | s_nop 0 | .loc 1 3 5 prologue_end | {MFMA} | '
    ".loc 2 40 | v_mov_b32 v12, v0 | .loc 1 0 | v_mov_b32 v13, v1 | .loc 1 5 | v_mov_b32 v14, v2 | s_endpgm"
)
NAMED = [("k.c:3", "inc/h;.h:40"), ("k.c:3", "None"), ("k.c:3", "k.c:5")]
KERNEL = """
typedef float f4 __attribute__((ext_vector_type(4))); typedef _Float16 h4 __attribute__((ext_vector_type(4)));
__attribute__((amdgpu_kernel)) void k(f4 *o, h4 *a) { int i = __builtin_amdgcn_workitem_id_x(); f4 c = o[i], d;
  __asm__ volatile("v_mfma_f32_16x16x16f16 %0, %1, %2, %3" : "=&v"(d) : "v"(a[i]), "v"(a[i + 64]), "v"(c));
  d.x = i; d.y = __builtin_sqrtf(d.y); d.z *= d.w; o[i] = d;
}
"""


def named(code):
    Path("input").write_bytes(code.encode() if isinstance(code, str) else code)
    return [(str(one.producer.author_line), str(one.author_line)) for one in wavesmith.check_file("input")]


def entries(text):
    return re.findall(r"(?m)^(?:error|warning)\[(.*?)\]", text)


def test_a_source_names_both_ends():
    assert named(SOURCE) == named("\ufeff" + SOURCE.replace("\n", "\r\n").replace(".loc ", ".loc\t")) == NAMED
    last = wavesmith.check(SOURCE)[-1]
    assert last.author_line == ("k.c", 5, "/w")
    assert "line 7 is from k.c:3" in str(last) and "line 13 is from k.c:5" in str(last)


@pytest.mark.parametrize("loc", ["", "9 3", "1", "1 -3", "1 x", "1 09", "1 " + "9" * 5000])
def test_a_senseless_loc_names_no_line(loc):
    assert named(SOURCE.replace(".loc 1 5", f'.file 3 "\\q"\n.file "k.c"\n.loc {loc}'))[-1] == ("k.c:3", "None")


def test_every_format_names_them_and_a_baseline_ignores_them():
    Path("k.s").write_text(SOURCE.replace("h;", "\\033[2J"))
    text = run("check", "k.s").stdout
    assert "k.c:3" in text and "from k.c:5 in k.s: 13" in text and "inc/\\x1b[2J.h:40" in text
    last = json.loads(run("check", "k.s", "--format", "json").stdout)["findings"][-1]
    assert last["author_line"] == {"text": "k.c:5", "file": "k.c", "line": 5, "directory": "/w"}
    assert last["producer"]["author_line"]["text"] == "k.c:3"
    result = json.loads(run("check", "k.s", "--format", "sarif").stdout)["runs"][0]["results"][-1]
    assert "Line 7 is from k.c:3. Line 13 is from k.c:5" in result["message"]["text"]
    place = {"artifactLocation": {"uri": "file:///w/k.c"}, "region": {"startLine": 3}}
    assert result["relatedLocations"][-1]["physicalLocation"] == place
    run("check", "k.s", "--write-baseline", "known.json")
    Path("k.s").write_text(re.sub(r"\.loc.*", "", SOURCE))
    assert run("check", "k.s", "--baseline", "known.json").returncode == 0


@needs_llvm
@pytest.mark.parametrize("link", [False, True])
@pytest.mark.parametrize(
    "flags",
    [
        "-dwarf-version=3",
        "-dwarf-version=4",
        "-dwarf-version=5 -dwarf64",
        "-dwarf-version=5 --compress-debug-sections=zlib",
        "-dwarf-version=5 --compress-debug-sections=zstd",
    ],
)
def test_a_line_table_says_what_its_source_does(flags, link):
    # A long table, since llvm-mc compresses only what shrinks. The code of interest is in a second section.
    filler = ".loc 1 90\ns_nop 0\n.loc 1 91\ns_nop 0\n" * 200 + 's_endpgm\n.section .text.b,"ax"\n'
    assert named(llvm_object(SOURCE.replace(".loc 1 2\n", filler), "gfx942", *flags.split(), link=link)) == NAMED


@needs_llvm
@pytest.mark.parametrize("version", [4, 5])
def test_a_damaged_line_table_costs_only_lines(version):
    code, dice = llvm_object(SOURCE, "gfx942", f"-dwarf-version={version}", link=True), random.Random(version)
    section = ELFFile(BytesIO(code)).get_section_by_name(".debug_line")
    start, size = section["sh_offset"], section["sh_size"]
    for at in range(start, start + size):
        assert len(named(code[:at] + bytes([dice.choice([0, 255, dice.randrange(256)])]) + code[at + 1 :])) == 3
    Path("k.co").write_bytes(code[:start] + b"\xfe" * size + code[start + size :])
    result = run("check", "k.co")
    assert result.returncode == 1 and "3 errors" in result.stdout and "line table is damaged" in result.stderr


@needs_llvm
def test_a_line_table_is_read_only_for_findings():
    script = "import sys, wavesmith; wavesmith.check_file('k.o'); print('elftools' in sys.modules)"
    for source, is_read in (SOURCE, "True"), (SOURCE.replace(MFMA, "s_nop 0"), "False"):
        Path("k.o").write_bytes(llvm_object(source, "gfx942"))
        assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == is_read


@needs_llvm
@pytest.mark.parametrize("flags", ["-S", "-S -g", "-c", "-c -g"])
def test_one_inline_mfma_is_one_entry(flags):
    Path("k.c").write_text(KERNEL)
    options = f"--target=amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -O2 {flags} k.c -o out"
    run_llvm("clang", *options.split())
    text, findings = run("check", "out").stdout, wavesmith.check_file("out")
    assert len({one.rule for one in findings}) > 1 and len(entries(text)) == 1
    assert ("is from k.c:4" in text) == ("is from k.c:5" in text) == ("-g" in flags)


def test_only_one_producers_rules_share_an_entry_and_its_padding_mends_them():
    Path("k.s").write_text(lines(f"{TARGET} | {MFMA} | {USES}"))
    text = run("check", "k.s").stdout
    assert entries(text) == ["hazard/mfma-result-overwrite"] and "insert `s_nop 5`" in text
    assert "(1 as hazard/mfma-addend-overwrite, 1 as hazard/mfma-result-read)" in text
    assert "directly after line 2 mends all 3" in text
    assert wavesmith.check(lines(f"{TARGET} | {MFMA} | s_nop 5 | {USES}")) == []
    Path("k.s").write_text(lines(f"{TARGET} | {MFMA} | v_mov_b32 v0, 0 | s_nop 15 | {MFMA} | v_mov_b32 v12, v1"))
    assert len(entries(run("check", "k.s").stdout)) == 2


def test_a_launch_names_the_lines_and_a_missing_barrier_is_one_entry():
    writes = " | ".join(f"ds_write_b32 v1, v0 offset:{512 * row}" for row in range(8))
    reads = " | ".join(f"ds_read_b32 v{2 + row}, v1 offset:{512 * row}" for row in range(8))
    Path("k.s").write_text(
        lines(
            f'{TARGET} | .file 1 "k.py" | k: | v_lshlrev_b32 v1, 2, v0 | .loc 1 7 | {writes} | s_waitcnt lgkmcnt(0) | '
            f"v_xor_b32 v1, 256, v1 | .loc 1 9 | {reads} | s_waitcnt lgkmcnt(0) | s_endpgm | .rodata | .p2align 6 | "
            ".amdhsa_kernel k | .amdhsa_next_free_vgpr 12 | .amdhsa_next_free_sgpr 8 | .amdhsa_accum_offset 12 | "
            ".amdhsa_group_segment_fixed_size 4096 | .end_amdhsa_kernel"
        )
    )
    launch = "run", "k.s", "--grid", 1, "--block", 128, "--profile"
    text, report = run(*launch).stdout, json.loads(run(*launch, "--format", "json").stdout)
    assert entries(text) == ["run/lds-race"] and len(report["findings"]) == 8
    assert "is from k.py:7" in text and "is from k.py:9" in text and re.search(r"\(k.py:7\) .* ds_write_b32", text)
    assert [row["author_line"] and row["author_line"]["text"] for row in report["profile"]["rows"][:2]] == [
        None,
        "k.py:7",
    ]
