"""The commands other than `check`."""

import json
import os
import signal
import subprocess

import pytest
from support import COMMAND, TILE, lines, run

import wavesmith
from wavesmith.cli.outputs import write_files
from wavesmith.cli.workers import in_parallel


def test_asm_takes_the_flags_of_llvm_mc(folder):
    assert (
        run("asm", "-", "-mcpu=gfx90a", "-mattr=+xnack", "-defsym", "N=3", "-o", "k.co", stdin="s_nop N").returncode
        == 0
    )
    listing = run("disasm", "k.co").stdout
    assert "gfx90a:xnack+" in listing
    assert "s_nop 3" in listing


def test_a_failed_command_leaves_the_old_output(folder):
    (folder / "k.co").write_text("old")
    assert run("asm", "-", "--target", "gfx942", "-o", "k.co", stdin="v_nonsense").returncode == 2
    with pytest.raises(wavesmith.Error, match="cannot write"):
        write_files({"k.co": b"new", "missing/other.co": b""})
    assert (folder / "k.co").read_text() == "old"
    assert sorted(os.listdir()) == ["k.co", "tile.s"]


def test_a_diff_writes_nothing(folder):
    assert "\n+  s_nop 3\n" in run("fix", "tile.s", "--diff").stdout
    assert (folder / "tile.s").read_text() == TILE


def test_fix_in_place_reaches_included_files(folder):
    (folder / "get.inc").write_text("v_add_f32 v2, v0, v3\n")
    (folder / "k.s").write_text(lines('v_exp_f32 v0, v1 | .include "get.inc"'))
    result = run("fix", "k.s", "--target", "gfx942", "--in-place")
    assert "get.inc:1" in result.stderr
    assert (folder / "get.inc").read_text() == lines("s_nop 0 | v_add_f32 v2, v0, v3")


def test_fix_mends_a_code_object(folder):
    (folder / "tile.co").write_bytes(wavesmith.assemble_object(TILE))
    assert run("fix", "tile.co", "--in-place").returncode == 0
    assert wavesmith.check_file("tile.co") == []


def test_fix_says_what_it_cannot_mend():
    result = run("fix", "-", stdin=TILE.replace("v_add_u32 v1, 512", "v_add_u32 v99, 512"))
    assert result.returncode == 1
    assert "kernel/vgpr-count" in result.stderr


def test_opt_reports_its_saving():
    source = lines("v_lshrrev_b32 v9, 16, v1 | v_add_u32 v0, v9, v2 | s_endpgm")
    result = run("opt", "-", "--target", "gfx942", stdin=source)
    assert "v_add_u32_sdwa" in result.stdout
    assert "saved 1 of 3 instructions" in result.stderr


@pytest.mark.parametrize("command", [["lower"], ["check"], ["fix"], ["opt"], ["info"], ["asm", "-o", "k.co"]])
def test_every_command_says_that_a_target_is_partial(command):
    result = run(*command, "-", "--target", "gfx1310", stdin="cvt.f32.fp8 v0, v1, 1\n")
    assert "conversions" in result.stdout + result.stderr


def test_info():
    (kernel,) = json.loads(run("info", "-", "--format", "json", stdin=wavesmith.fix(TILE)).stdout)["kernels"]
    assert kernel["vgprs"] == {"declared": 8, "used": 6}
    assert kernel["agprs"] == {"declared": 8, "used": 4}
    assert (kernel["occupancy"], kernel["limited_by"]) == (8, ["hardware"])
    assert (kernel["mix"]["matrix"], kernel["nop_wait_states"]) == (1, 4)
    assert "8 waves a SIMD" in run("info", "tile.s").stdout


def test_explain_and_targets():
    assert "gfx950: 5 after 2 passes" in run("explain", "hazard/mfma-result-read").stdout
    assert "wait/read-before-load" in run("explain").stdout
    assert "FNUZ" in run("targets").stdout


def test_a_worker_that_dies_costs_only_its_item():
    def square(number):
        return os._exit(1) if number == 3 else number * number

    assert list(in_parallel(square, range(20), 2)) == [None if n == 3 else n * n for n in range(20)]


def test_ctrl_c_stops_quietly(folder):
    (folder / "a.s").write_text("v_nonsense\n")
    for name in "bc":
        os.mkfifo(folder / f"{name}.s")  # reading these blocks
    command = [*COMMAND, "check", "-j2", "--target", "gfx942", "a.s", "b.s", "c.s"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        assert "a.s" in process.stderr.readline()
        os.killpg(process.pid, signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
        assert process.wait(30) == 130
