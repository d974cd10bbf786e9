"""`wavesmith check`: its output, its exit codes, and the ways to adopt it."""

import json
import os
import pty
import subprocess

import pytest
from support import COMMAND, TILE, lines, run

import wavesmith

WARNING = lines("v_cmp_eq_u32 vcc, v0, v1 | v_cndmask_b32 v2, v3, v4, vcc")
ERROR = lines("v_exp_f32 v0, v1 | v_add_f32 v2, v0, v3")


def check(source, *arguments):
    return run("check", "--target", "gfx942", "-", *arguments, stdin=source)


def rules(result):
    return [one["rule"] for one in json.loads(result.stdout)["findings"]]


@pytest.mark.parametrize(
    ("source", "arguments", "status"),
    [
        ("s_endpgm", [], 0),
        (WARNING, [], 0),
        (WARNING, ["--strict"], 1),
        (ERROR, [], 1),
        (ERROR, ["--ignore", "hazard"], 0),
        (ERROR, ["--select", "wait,kernel"], 0),
        (ERROR.replace("v3", "v3 ; wavesmith: ignore[hazard/trans-result]"), [], 0),
        ("v_nonsense", [], 2),
        ("s_endpgm", ["--format", "xml"], 2),
    ],
)
def test_exit_code(source, arguments, status):
    assert check(source, *arguments).returncode == status


def test_json():
    report = json.loads(run("check", "tile.s", "--format", "json").stdout)
    (finding,) = report["findings"]
    assert report["instructions"] == 20
    assert list(finding)[:18] == [
        *("rule", "severity", "message", "file", "line", "address", "instruction", "source", "note", "uses"),
        *("kernel", "target", "producer", "registers", "found", "needed", "path", "remedy"),
    ]
    assert (finding["line"], finding["producer"]["line"], finding["path"][0]["line"]) == (31, 27, 30)


def test_sarif_has_the_producer_as_a_related_location():
    report = json.loads(run("check", "tile.s", "--format", "sarif").stdout)
    (result,) = report["runs"][0]["results"]
    places = [result[key][0]["physicalLocation"] for key in ("locations", "relatedLocations")]
    assert report["version"] == "2.1.0"
    assert [(one["artifactLocation"]["uri"], one["region"]["startLine"]) for one in places] == [
        ("tile.s", 31),
        ("tile.s", 27),
    ]
    assert result["ruleId"] in [rule["id"] for rule in report["runs"][0]["tool"]["driver"]["rules"]]


def test_repeats_are_grouped_and_errors_come_first():
    output = check(f"{WARNING}.rept 5\n{ERROR}.endr\n", "--strict").stdout
    assert output.count("error[") == output.count("warning[") == 1
    assert output.index("error[") < output.index("5 times") < output.index("warning[")
    assert "5 errors, 1 warning" in output


def test_a_binary_shows_kernel_address_and_neighbours(folder):
    (folder / "tile.co").write_bytes(wavesmith.assemble_object(TILE))
    output = run("check", "tile.co").stdout
    assert " in tile (gfx942" in output
    assert "s_endpgm" in output


def test_a_bad_file_gets_one_line_and_the_others_are_checked(folder):
    (folder / "cut.co").write_bytes(wavesmith.assemble_object(TILE)[:300])
    result = run("check", ".")
    assert result.returncode == 2
    assert len(result.stderr.splitlines()) == 1
    assert "cut.co" in result.stderr
    assert "mfma-result-read" in result.stdout


def test_a_run_that_checked_nothing_fails(folder):
    (folder / "empty").mkdir()
    assert run("check", "empty").returncode == 2


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["check", "tile.s", "--target", "gfx924"], "gfx942"),
        (["check", "tile.s", "--ignore", "hazard/trans-reslt"], "hazard/trans-result"),
        (["explain", "mfma-result-red"], "hazard/mfma-result-read"),
    ],
)
def test_a_misspelling_gets_a_suggestion(arguments, hint):
    result = run(*arguments)
    assert result.returncode == 2
    assert hint in result.stderr


@pytest.mark.parametrize(("name", "heading"), [("wavesmith.toml", ""), ("pyproject.toml", "[tool.wavesmith]\n")])
def test_settings(folder, name, heading):
    (folder / "sub").mkdir()
    (folder / "pad.inc").write_text(f".if BOTH\n{ERROR}.endif\n")
    (folder / "sub" / "k.s").write_text(f'.include "pad.inc"\n{WARNING}')
    (folder / name).write_text(
        f'{heading}target = "gfx942"\nwave = 64\ninclude = ["."]\ndefine = {{BOTH = 1}}\n'
        'select = ["hazard"]\nignore = ["hazard/trans-result"]\nstrict = true\n'
    )
    result = run("check", "k.s", "--format", "json", cwd="sub")
    assert (result.returncode, rules(result)) == (1, ["hazard/mask-to-valu"])


def test_select_on_the_command_line_sets_aside_what_the_file_ignores(folder):
    (folder / "wavesmith.toml").write_text('ignore = ["hazard"]\n')
    assert run("check", "tile.s").returncode == 0
    assert run("check", "tile.s", "--select", "mfma-result-read").returncode == 1


@pytest.mark.parametrize(
    ("text", "cause"), [("tool = 3", "unknown setting 'tool'"), ('baseline = "a\\u0000"', "baseline has a NUL")]
)
def test_odd_settings_are_refused(folder, text, cause):
    (folder / "wavesmith.toml").write_text(text)
    result = run("check", "tile.s")
    assert result.returncode == 2
    assert cause in result.stderr


def test_an_output_that_ends_in_a_slash_is_a_folder(folder):
    run("asm", "tile.s", "-o", "made.co")
    run("disasm", "made.co", "-o", "out/")
    assert (folder / "out" / "made.s").is_file()


def test_an_unknown_setting_is_named(folder):
    (folder / "wavesmith.toml").write_text("stric = true\n")
    assert "wavesmith.toml: unknown setting 'stric'; did you mean strict?" in run("check", "tile.s").stderr


def test_a_baseline_survives_moves_and_shows_what_is_new(folder):
    (old := folder / "old").mkdir()
    (old / "tile.s").write_text(TILE)
    (old / "tile.co").write_bytes(wavesmith.assemble_object(TILE))
    assert run("check", ".", "--write-baseline", "known.json", cwd=old).returncode == 0
    new = old.rename(folder / "new")
    moved = TILE.replace("tile:\n", "tile:\n  s_nop 0\n")
    (new / "tile.s").write_text(moved.replace("  s_endpgm", f"{ERROR}  s_endpgm"))
    (new / "tile.co").write_bytes(wavesmith.assemble_object(moved))
    found = rules(run("check", "new", "--baseline", "new/known.json", "--format", "json"))
    assert "hazard/trans-result" in found
    assert "hazard/mfma-result-read" not in found


def test_a_baseline_of_version_1_opens(folder):
    entry = {
        "file": "tile.s", "rule": "hazard/mfma-result-read", "target": "gfx942", "kernel": "tile", "count": 1,
        "instruction": "global_store_dwordx4 v0, a[0:3], s[8:9]",
        "producer": "v_mfma_f32_16x16x16_f16 a[0:3], v[2:3], v[4:5], a[0:3]",
    }  # fmt: skip
    (folder / "known.json").write_text(json.dumps({"version": 1, "findings": [entry]}))
    assert run("check", "tile.s", "--baseline", "known.json").returncode == 0
    (folder / "known.json").write_text('{"version": 3}')
    assert "version 3" in run("check", "tile.s", "--baseline", "known.json").stderr


@pytest.mark.parametrize(("no_color", "is_coloured"), [("", True), ("1", False)])
def test_colour_on_a_terminal(no_color, is_coloured):
    ours, theirs = pty.openpty()
    subprocess.run(
        [*COMMAND, "check", "tile.s"], stdout=theirs, env=os.environ | {"NO_COLOR": no_color, "TERM": "xterm"}
    )
    assert (b"\x1b[" in os.read(ours, 4096)) == is_coloured


def test_control_characters_in_a_source_stay_text():
    result = check(ERROR.replace("v3", "v3 ; \x1b[2J"))
    assert "[2J" in result.stdout
    assert "\x1b" not in result.stdout


@pytest.mark.parametrize("arguments", [["check", "tile.s"], ["--help"]])
def test_a_closed_pipe_is_quiet(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run([*COMMAND, *arguments], stdout=writer, stderr=subprocess.PIPE).stderr == b""
