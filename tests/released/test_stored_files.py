"""What users stored with a release opens, whole, in every later one.

The folder is named after the release's commit. That release wrote `baseline.json` with `check --write-baseline`,
`listing.co` with `asm`, and `listing.s` from it with `disasm`. The other files were typed, and it read them as these
tests expect. Never regenerate or edit them: add a folder for a later release.
"""

import io
import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile
from support import run

import wavesmith

RELEASE = Path(__file__).parent / "0c9b69a"


@pytest.fixture
def project(tmp_path):
    """A copy, since a checkout may move."""
    return shutil.copytree(RELEASE / "project", tmp_path / "moved")


def check(project, *options):
    """The kernel also reads registers that nothing sets, for which that release had no rule."""
    return run("check", project / "known.s", "--ignore", "value/unset-register", *options)


def entries(baseline):
    return json.loads(baseline.read_text())["findings"]


def keep_only(kept, baseline):
    baseline.write_text(json.dumps({"version": 1, "findings": kept}))


def test_the_baseline_hides_all_that_it_recorded(project):
    result = check(project)
    assert result.returncode == 0, result.stdout
    assert "The baseline hides 6" in result.stdout


def test_each_entry_of_the_baseline_still_names_a_finding(project):
    """The source needs the target, folder and symbol from the settings, which also ignore one of its faults."""
    stored = entries(project / "baseline.json")
    check(project, "--write-baseline", project / "again.json")
    counts = [
        Counter({(one["file"], one["rule"]): one["count"] for one in listed})
        for listed in (stored, entries(project / "again.json"))
    ]
    assert counts[0] == counts[1]


def test_the_settings_make_a_warning_fail(project):
    baseline = project / "baseline.json"
    keep_only([one for one in entries(baseline) if one["rule"] != "hazard/m0-to-buffer-lds-load"], baseline)
    result = check(project)
    assert result.returncode == 1
    assert "0 errors, 1 warning" in result.stdout


def test_the_settings_work_in_pyproject_too(project):
    settings = project / "wavesmith.toml"
    (project / "pyproject.toml").write_text(f"[tool.wavesmith]\n{settings.read_text()}")
    settings.unlink()
    assert "The baseline hides 6" in check(project).stdout


def test_ignore_comments_silence_their_lines():
    source = (RELEASE / "ignored.s").read_text()
    assert wavesmith.check(source, "gfx942") == []
    unsilenced = wavesmith.check(source.replace("wavesmith: ", ""), "gfx942")
    assert sorted(one.rule for one in unsilenced) == [
        "hazard/mask-to-valu",
        "hazard/trans-result",
        "wait/read-before-load",
        "wait/read-before-load",
    ]


def test_a_listing_gives_back_its_code_object():
    listing, original = (RELEASE / "listing.s").read_text(), (RELEASE / "listing.co").read_bytes()
    code = ELFFile(io.BytesIO(original)).get_section_by_name(".text").data()
    assert wavesmith.assemble(listing) == code
    assert wavesmith.assemble(listing.replace("wavesmith: bits", "")) != code
    # That covers the descriptor and the metadata.
    assert wavesmith.disassemble_object(wavesmith.assemble_object(listing)) == wavesmith.disassemble_object(original)
