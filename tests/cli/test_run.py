"""The `run` command."""

import json
import signal
import subprocess

import numpy as np
import pytest
from machine.launching import kernel
from support import COMMAND, ROOT

from wavesmith.cli import main

GEMM = (ROOT / "examples" / "gemm.s").read_text()
VALUES = ("f16[16,32]:1", "f16[16,32]:0.5", "f32[16,16]", "16", "i32:32")


def command(options, values=VALUES):
    return ["run", "gemm.s", "--grid", "1", "--block", "64", *(f"--arg={one}" for one in values), *options]


@pytest.fixture
def launch(folder, capsys):
    (folder / "gemm.s").write_text(GEMM)
    return lambda *options, values=VALUES: (main(command(options, values)), *capsys.readouterr())


def test_results_are_summarised_and_saved(launch):
    status, out, _ = launch("-o", "out")
    assert status == 0 and "argument 0" not in out
    assert "argument 2 (c): f32[16,16] = 16.0 16.0 16.0 16.0 16.0 16.0 ...; from 16.0 to 16.0, mean 16\n" in out
    assert (np.load("out/c.npy") == np.full((16, 16), 16)).all()


def test_an_input_is_overwritten_only_when_asked(launch):
    np.save("a.npy", np.ones((16, 16), np.float16))
    np.save("c.npy", np.zeros((16, 16), np.float32))
    values = ("k=16", "24=16", "a=a.npy", "b=a.npy", "c=c.npy")
    assert "would overwrite the input" in launch("-o", ".", values=values)[2]
    assert launch(values=values)[0] == 0
    assert launch("--in-place", "--grid", "2", values=values)[0] == 1 and not np.load("c.npy").any()
    assert launch("--in-place", values=values)[0] == 0 and (np.load("c.npy") == 16).all()


def test_findings_are_reported_as_those_of_check(launch, folder):
    short = (*VALUES[:2], "f32[255]", *VALUES[3:])
    status, out, _ = launch("--format", "json", values=short)
    (finding,) = json.loads(out)["findings"]
    assert (status, finding["rule"], finding["line"]) == (1, "run/out-of-bounds", 40)
    for name in ("text", "sarif", "html"):
        assert "past the end of argument 2 (c)" in launch("--format", name, values=short)[1]
    assert launch("--ignore", "run", values=short)[0] == launch("--select", "wait", values=short)[0] == 0
    (folder / "gemm.s").write_text(GEMM.replace("s[8:9]", "s[8:9] ; wavesmith: ignore[out-of-bounds]"))
    assert launch(values=short)[0] == 0


def test_every_format_says_who_and_how_often(launch):
    short = (*VALUES[:2], "f32[224]", *VALUES[3:])  # the rows of lanes 14 and 15 of each 16 are missing
    (finding,) = json.loads(launch("--format", "json", values=short)[1])["findings"]
    address = finding["occurrence"]["address"]
    assert finding["occurrence"] == {"workgroup": [0, 0, 0], "wave": 0, "lane": 14, "address": address}
    assert (finding["times"], finding["producer_occurrence"]) == (8, None) and address > 2**32
    for name in ("text", "sarif", "html"):
        out = launch("--format", name, values=short)[1]
        assert f"ine 40 in workgroup 0,0,0, wave 0, lane 14, at address {address:#x}" in out
        assert "he first of 8 in this launch" in out


def test_a_race_shows_both_ends(folder, capsys):
    body = "v_mov_b32 v1, 8 | ds_write_b32 v1, v0 | s_waitcnt 0 | ds_read_b32 v2, v1"
    (folder / "race.s").write_text(kernel(body, group_segment_fixed_size=16))
    outputs = {}
    for name in ("json", "sarif", "text", "html"):
        assert main(["run", "race.s", "--grid=1", "--block=128", "--no-group", f"--format={name}"]) == 1
        outputs[name] = capsys.readouterr().out
    (finding,) = (one for one in json.loads(outputs.pop("json"))["findings"] if one["line"] == 6)
    ends = {4: finding["producer_occurrence"], 6: finding["occurrence"]}
    assert finding["producer"]["line"] == 4 and {one["wave"] for one in ends.values()} == {0, 1}
    for line, one in ends.items():
        told = f"ine {line} in workgroup 0,0,0, wave {one['wave']}, lane {one['lane']}, at address 0x8"
        assert all(told in out for out in outputs.values())


def test_launches_and_checks_share_a_baseline(launch, capsys):
    short, shorter = ((*VALUES[:2], f"f32[{size}]", *VALUES[3:]) for size in (255, 100))
    check = ["check", "tile.s", "gemm.s"]
    assert main([*check, "--write-baseline", "known.json"]) == 0
    assert launch("--write-baseline", "known.json", values=short)[0] == 0
    assert main([*check, "--baseline", "known.json"]) == 0 and "no longer match" not in capsys.readouterr().err
    assert main([*check, "--write-baseline", "known.json"]) == 0
    assert [launch(*options, values=shorter)[0] for options in ((), ("--baseline", "known.json"))] == [1, 0]
    assert launch("--write-baseline", "gemm.s")[0] == 2


def test_a_watch_prints_each_time_that_it_is_passed(launch):
    out = launch("--watch", ".Lstep:s11:i32", "--watch", "gemm.s:37:a0:f32,v[6:7]:f16,v3", "--watch-lanes", "1-2")[1]
    shown = [" ".join(line.split()) for line in out.splitlines() if line.startswith("  ")]
    assert shown[:5] == [
        "s11 32", "a0 lane 1: 8.0 8.0", "v6 lane 1: 1.0|1.0 1.0|1.0", "v7 lane 1: 1.0|1.0 1.0|1.0",
        "v3 lane 1: 0x00000060 0x000000a0",
    ]  # fmt: skip
    assert shown[5:7] == ["s11 16", "a0 lane 1: 16.0 16.0"] and len(shown) == 10


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--arg=1", "takes 5 arguments, not 6"), ("--arg=f33:1", "unknown type"), ("--arg=u8:256", "does not fit"),
        ("--arg=f16:1e6", "does not fit"), ("--arg=f32[-1]", "takes such as"), ("--arg=no.npy", "No such file"),
        ("--arg=k=1", "or to none"), ("--grid=x", "whole numbers"), ("--watch=1", "no instruction"),
        ("--watch=nowhere", "no label"), ("--watch=37:s200", "no register"), ("--watch=37:v1:f64", "pairs"),
        ("--watch-waves=1", "within 0-0"), ("--kernel=gem", "it has gemm"),
    ],
)  # fmt: skip
def test_bad_options_get_a_message(launch, option, message):
    status, _, errors = launch(option)
    assert status == 2 and message in errors


def test_an_interrupt_ends_it_quietly(launch, folder, monkeypatch):
    (folder / "gemm.s").write_text(GEMM.replace("s_cbranch_scc1", "s_branch"))
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    arguments = [*COMMAND, *command(["--watch", "gemm:s2"])]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, cwd=folder) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=60)[1], process.returncode) == (b"", 130)
