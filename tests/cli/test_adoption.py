"""Baselines, excluded files, ignores for single files, and `fix` on a whole project."""

import json
import re

import pytest
import yaml
from support import ROOT, lines, run

MFMA = "v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], 0"
READ, EARLY = "v_accvgpr_read_b32 v4, a0", "ds_read_b32 v8, v0 | v_mov_b32 v9, v8"


@pytest.fixture
def project(tmp_path):
    (tmp_path / "tile.s").unlink()

    def command(*arguments, settings="", **files):
        (tmp_path / "wavesmith.toml").write_text(f'target = "gfx942"\n{settings}')
        for name, text in files.items():
            path = tmp_path / f"{name.replace('__', '/')}.s"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(lines(text))
        return run(*arguments, cwd=tmp_path)

    return command


@pytest.mark.parametrize(("nops", "status"), [(2, 1), (3, 0), (4, 0)])
def test_a_baseline_hides_a_finding_until_it_becomes_worse(project, nops, status):
    project("check", "k.s", "--write-baseline", "b.json", k=f"{MFMA} | s_nop 3 | {READ}")
    result = project("check", "k.s", "--baseline", "b.json", k=f"{MFMA} | s_nop {nops} | {READ}")
    assert result.returncode == status
    assert ("no longer" in result.stderr) == bool(status)


def test_of_two_like_findings_the_one_that_became_worse_is_shown(project):
    source = f"{MFMA} | s_nop {{}} | {READ} | s_nop 15 | {MFMA} | s_nop 1 | {READ}"
    project("check", "k.s", "--write-baseline", "b.json", k=source.format(5))
    result = project("check", "k.s", "--baseline", "b.json", "--format", "json", k=source.format(3))
    assert [one["line"] for one in json.loads(result.stdout)["findings"]] == [3]


def test_version_1_has_no_distances_and_covers_the_later_uses_of_a_load(project, tmp_path):
    project("check", "k.s", "--write-baseline", "b.json", k=f"{MFMA} | s_nop 3 | {READ} | {EARLY}")
    entries = json.loads((tmp_path / "b.json").read_text())["findings"]
    old = [{key: value for key, value in one.items() if key != "distance"} for one in entries]
    (tmp_path / "b.json").write_text(json.dumps({"version": 1, "findings": old}))
    source = f"{MFMA} | {READ} | {EARLY} | v_mov_b32 v7, v8"
    assert project("check", "k.s", "--baseline", "b.json", k=source).returncode == 0
    assert project("check", "k.s", "--baseline", "b.json", k=f"{source} | {EARLY}").returncode == 1


def test_an_error_that_has_become_a_warning_stays_hidden(project):
    other = MFMA.replace("a[0:3]", "a[4:7]")
    project("check", "k.s", "--write-baseline", "b.json", k=f"{MFMA} | s_nop 1 | {READ}")
    result = project("check", "--strict", "k.s", "--baseline", "b.json", k=f"{MFMA} | {other} | {other} | {READ}")
    assert result.returncode == 0


def test_entries_that_match_nothing_are_reported_if_their_file_was_checked(project, tmp_path):
    project("check", "d", "--write-baseline", "b.json", d__a=EARLY, d__b=EARLY, d__c=EARLY)
    (tmp_path / "d/c.s").unlink()
    assert "no longer" not in project("check", "d/a.s", "--baseline", "b.json", d__b="s_nop 0").stderr
    assert "no longer" not in project("check", "d", "--baseline", "b.json", "--select", "hazard").stderr
    result = project("check", "d", "--baseline", "b.json")
    assert result.returncode == 0
    assert re.findall(r"d/\w\.s", result.stderr) == ["d/b.s", "d/c.s"]


def test_no_baseline_is_written_if_a_file_fails_and_it_says_so(project, tmp_path):
    result = project("check", ".", "--write-baseline", "b.json", good=EARLY, bad="v_nonsense")
    assert (result.returncode, (tmp_path / "b.json").exists()) == (2, False)
    assert "b.json was not written" in result.stderr


def files_with_findings(result):
    return sorted({one["file"].removeprefix("./") for one in json.loads(result.stdout)["findings"]})


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("old", ["a.s", "new/a.s"]),
        ("old/", ["a.s", "new/a.s"]),
        ("a.s", ["new/old/b.s"]),
        ("./a.s", ["new/a.s", "new/old/b.s"]),
        ("new/*.s", ["a.s"]),
        ("**/a.s", ["new/old/b.s"]),
    ],
)
def test_exclude(project, pattern, left):
    files = {"a": EARLY, "new__a": EARLY, "new__old__b": EARLY}
    assert (
        files_with_findings(project("check", ".", "--format=json", settings=f'exclude = ["{pattern}"]', **files))
        == left
    )


def test_a_file_that_is_named_is_only_excluded_by_force(project):
    assert project("check", "a.s", "--exclude", "a.s", a=EARLY).returncode == 1
    assert project("check", "a.s", "--exclude", "a.s", "--force-exclude").returncode == 0


@pytest.mark.parametrize(
    ("pattern", "left"), [("old/*", ["a.s"]), ("!old/*", ["old/b.s"]), ("c.s", ["a.s", "old/b.s"])]
)
def test_per_file_ignores(project, pattern, left):
    settings = f'[per-file-ignores]\n"{pattern}" = ["wait"]'
    assert files_with_findings(project("check", ".", "--format=json", settings=settings, a=EARLY, old__b=EARLY)) == left


def test_per_file_ignores_name_rules(project):
    result = project("check", "a.s", settings='per-file-ignores = {"b.s" = ["wiat"]}', a=EARLY)
    assert result.returncode == 2 and "wiat" in result.stderr


def test_fix_takes_files_and_folders_and_goes_on_after_a_bad_one(project, tmp_path):
    files = {"a": EARLY, "d__bad": "v_nonsense", "d__e__c": EARLY, "d__skip": EARLY}
    assert "--in-place" in project("fix", "a.s", "d", **files).stderr
    result = project("fix", "--in-place", "a.s", "d", settings='exclude = ["skip.s"]')
    assert result.returncode == 2 and "bad.s:1" in result.stderr
    assert ["s_waitcnt" in (tmp_path / name).read_text() for name in ("a.s", "d/e/c.s", "d/skip.s")] == [
        True,
        True,
        False,
    ]


def test_fix_leaves_what_the_baseline_hides_and_names_it(project):
    project("check", "k.s", "--write-baseline", "known.json", k=EARLY)
    result = project("fix", "k.s", settings='baseline = "known.json"', k=f"{EARLY} | {MFMA} | {READ}")
    assert (result.returncode, "s_nop 6" in result.stdout, "s_waitcnt" in result.stdout) == (0, True, False)
    assert "known.json" in result.stderr
    assert "s_waitcnt" in project("fix", "k.s", "--no-baseline", settings='baseline = "known.json"').stdout


def test_the_pre_commit_hook_leaves_preprocessed_assembly_alone():
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert [bool(re.search(hook["files"], name)) for name in ("k.s", "k.co", "memcpy.S")] == [True, True, False]
