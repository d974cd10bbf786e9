"""What the text and SARIF reports gather, show and leave out."""

import json
import re

import pytest
from support import TILE, lines, run

import wavesmith
from wavesmith import rules
from wavesmith.cli import main
from wavesmith.report import groups, sarif

ROUTINE = lines("v_cmp_eq_u32 vcc, v0, v1 | v_cndmask_b32 v2, v3, v4, vcc | s_nop 7")
WARNING = lines("v_pk_add_f32 v[0:1], v[2:3], v[4:5] | v_add_f32 v6, v0, v1 | s_nop 7")
ERROR = lines("v_exp_f32 v0, v1 | v_add_f32 v2, v0, v3 | s_nop 7")
RARE_ERROR = lines("global_load_dword v9, v[10:11], off | v_mov_b32 v8, v9")


def check(source, *arguments):
    return run("check", "--target", "gfx942", "-", *arguments, stdin=source).stdout


def entries(output):
    return re.findall(r"^(?:error|warning)\[(.*?)\]", output, re.MULTILINE)


def test_like_findings_are_one_entry_across_files(folder):
    (folder / "a.s").write_text(ERROR * 2)
    (folder / "b.s").write_text("s_nop 0\n" + ERROR.replace("v_add_f32", "v_mul_f32").replace("v0", "v7"))
    output = run("check", "--target", "gfx942", "a.s", "b.s", "tile.s").stdout
    assert entries(output) == ["hazard/trans-result", "hazard/mfma-result-read"]
    assert "--> a.s:2\n" in output
    assert "= 3 times in 2 files; also at\n        a.s: 5\n        b.s: 3\n\n" in output
    assert re.search(r"3  error +hazard/trans-result +in 2 files\n", output)


def test_the_kernels_of_a_binary_are_one_file_and_are_told_apart(folder):
    kernel = ".type {0},@function\n{0}:\n" + ERROR + "s_endpgm\n"
    (folder / "two.co").write_bytes(wavesmith.assemble_object(kernel.format("one") + kernel.format("two"), "gfx942"))
    assert re.search(r"2 times in 1 file; also at\n +./two.co in two \(gfx942\): 0x", run("check", ".").stdout)


@pytest.mark.parametrize("extra", [0, 1])
def test_every_place_is_listed_up_to_the_cap(extra):
    output = check(ERROR * (1 + groups.PLACES_KEPT + extra))
    listed = output.partition("<stdin>: ")[2].partition("\n\n")[0]
    assert list(map(int, re.findall(r"\d+", listed))) == [5 + 3 * one for one in range(groups.PLACES_KEPT)]
    assert ("and more" in listed) == bool(extra)
    assert "--no-group" in output


def test_the_repeats_of_one_fault_do_not_crowd_out_another():
    output = check(f".macro .twice\n{ERROR}.endm\n" + ".twice\n" * 100 + ERROR)
    assert "<stdin>: 3 (from 7), 3 (from 8)," in output
    assert " 107\n" in output


def test_a_rule_has_a_bounded_number_of_entries():
    names = [f"v_{name}_f{bits}" for name in ("exp", "log", "rcp", "rsq", "sqrt", "sin") for bits in (16, 32)]
    output = check("".join(ERROR.replace("v_exp_f32", name) for name in names))
    assert len(entries(output)) == groups.KINDS_PER_RULE + 1
    assert "4 times with various causes; also at\n        <stdin>: 29, 32, 35\n" in output


def test_messages_that_differ_in_figures_and_kernels_are_alike():
    (finding,) = wavesmith.check(TILE)

    def kind(kernel, message):
        return groups.kind_of(finding._replace(producer=None, kernel=kernel, message=message))

    assert kind("a", "a uses v12 and s[0:3] at 0x1f") == kind("b2", "b2 uses v7 and s[4:5] at 0x20")
    assert kind("a", "a uses v12") != kind("a", "a lacks v12")


def test_no_group_shows_each_finding():
    assert entries(check(ERROR * 3 + ROUTINE, "--no-group")) == ["hazard/trans-result"] * 3


def test_the_output_is_the_same_for_any_number_of_processes(folder):
    for number in range(12):
        (folder / f"{number}.s").write_text((ERROR + WARNING) * number + RARE_ERROR)
    one, two = (run("check", "--target", "gfx942", ".", "-j", jobs).stdout for jobs in ("1", "2"))
    assert one == two
    assert "66 times in 11 files" in one


@pytest.mark.parametrize(
    ("arguments", "settings", "is_shown"),
    [
        ([], "", False),
        (["--select", "hazard"], "", False),
        (["--select", "all"], "", False),
        (["--select", "default,mask-to-valu"], "", True),
        (["--strict"], "", True),
        ([], 'select = ["hazard/mask-to-valu"]', True),
        ([], "strict = true", True),
    ],
)
def test_a_routine_warning_is_only_counted_unless_asked_for(folder, arguments, settings, is_shown):
    (folder / "wavesmith.toml").write_text(settings)
    output = check(ROUTINE * 2, *arguments)
    assert entries(output) == ["hazard/mask-to-valu"] * is_shown
    assert "2  warning  hazard/mask-to-valu" in output
    assert ("`--strict` shows them" in output) != is_shown


def test_json_lists_routine_warnings():
    assert len(json.loads(check(ROUTINE * 2, "--format", "json"))["findings"]) == 2


def test_only_warnings_are_routine():
    assert {rule.severity for rule in rules.RULES.values() if rule.routine} == {"warning"}


def test_a_family_with_no_selected_rule_does_not_run(monkeypatch):
    monkeypatch.delattr(rules.waits, "check")
    assert [one.rule for one in wavesmith.check(ERROR + RARE_ERROR, "gfx942", ignore="wait")] == ["hazard/trans-result"]


@pytest.mark.parametrize(
    ("limit", "kept", "left_out"),
    [
        (13, {"trans-result": 4, "read-before-load": 1, "packed-result": 4, "mask-to-valu": 4}, None),
        (12, {"trans-result": 4, "read-before-load": 1, "packed-result": 4, "mask-to-valu": 3}, "0 errors and 1 warn"),
        (3, {"trans-result": 2, "read-before-load": 1}, "2 errors and 8 warnings: 2 of hazard/trans-result, 4 of"),
    ],
)
def test_sarif_keeps_to_its_limit_and_says_what_it_left_out(folder, monkeypatch, capsys, limit, kept, left_out):
    (folder / "a.s").write_text((ROUTINE + WARNING) * 4)
    (folder / "b.s").write_text(ERROR * 4)
    (folder / "c.s").write_text(RARE_ERROR)
    monkeypatch.setattr(sarif, "MOST_RESULTS", limit)
    monkeypatch.setattr("gc.disable", lambda: None)
    assert main(["check", "--target", "gfx942", "--format", "sarif", "a.s", "b.s", "c.s"]) == 1
    output = capsys.readouterr()
    (report,) = json.loads(output.out)["runs"]
    expected = [name for name, times in kept.items() for _ in range(times)]
    assert [one["ruleId"].partition("/")[2] for one in report["results"]] == expected
    notes = [one["message"]["text"] for one in report["invocations"][0].get("toolExecutionNotifications", [])]
    assert [left_out in note for note in notes] == [True] * bool(left_out)
    assert output.err == "".join(f"wavesmith: note: {note}\n" for note in notes)


def test_a_sarif_region_is_the_code_of_the_line():
    report = json.loads(check("v_exp_f32 v0, v1\n\t v_add_f32 v2, v0, v3  ; sum\n", "--format", "sarif"))
    region = report["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["region"]
    assert region == {"startLine": 2, "startColumn": 3, "endLine": 2, "endColumn": 23}


def test_sarif_results_in_a_binary_have_a_line_an_address_and_a_fingerprint(folder):
    (folder / "k.co").write_bytes(code := wavesmith.assemble_object(ERROR * 2, "gfx942"))
    results = json.loads(run("check", "k.co", "--format", "sarif").stdout)["runs"][0]["results"]
    for result, finding in zip(results, wavesmith.check(code), strict=True):
        place = result["locations"][0]["physicalLocation"]
        assert (place["region"]["startLine"], place["address"]["absoluteAddress"]) == (1, finding.address)
        assert result["message"]["text"].startswith(f"{finding.address:#x} ")
    assert len({one["partialFingerprints"]["primaryLocationLineHash"] for one in results}) == 2
