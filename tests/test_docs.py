"""The examples in the docs run, and give what the docs say."""

import json
import re
import shlex
import subprocess
from types import SimpleNamespace

import pytest
from support import COMMAND, ROOT, TILE, run

import wavesmith
from tools import rule_reference

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return [block for page in PAGES for block in re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())]


def test_the_rule_reference_is_current():
    assert rule_reference.PATH.read_text() == rule_reference.reference(), "run python -m tools.rule_reference"


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        pytest.param(command, shown, id=command)
        for block in blocks("console")
        for command, shown in re.findall(r"(?m)^\$ (.*wavesmith.*)\n((?:[^$].*\n)*)", block)
    ],
)
def test_commands_print_what_is_shown(command, shown):
    command = command.replace("wavesmith", shlex.join(COMMAND))
    printed = subprocess.run(command, shell=True, cwd=ROOT, capture_output=True, text=True).stdout
    assert re.fullmatch(".*".join(map(re.escape, shown.split("...\n"))) + "\n?", printed, re.DOTALL), printed


@pytest.mark.parametrize("recipe", [one for one in blocks("python") if "assert" in one and "@triton" not in one])
def test_recipes_pass_their_own_assertions(recipe, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tile.co").write_bytes(wavesmith.assemble_object(TILE))
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    exec(recipe, {})


def test_the_triton_recipe_raises_on_a_fault_only():
    names = {}
    exec(next(block for block in blocks("python") if "check_triton" in block), names)
    names["check_triton"](SimpleNamespace(asm={"amdgcn": wavesmith.fix(TILE)}))
    with pytest.raises(RuntimeError, match="mfma-result-read"):
        names["check_triton"](SimpleNamespace(asm={"amdgcn": TILE}))


def test_the_settings_and_the_baseline_work_as_shown(tmp_path):
    (tmp_path / "tile.s").write_text(TILE)
    (tmp_path / "pyproject.toml").write_text(blocks("toml")[0])
    (tmp_path / "wavesmith-baseline.json").write_text(blocks("json")[0])
    result = run("check", "tile.s", "--format", "json", cwd=tmp_path)
    assert (result.returncode, json.loads(result.stdout)["findings"]) == (0, [])


def test_every_public_name_and_field_is_documented():
    text = (ROOT / "docs" / "python.md").read_text() + (ROOT / "docs" / "checking.md").read_text()
    names = [*wavesmith.__all__, *wavesmith.Finding._fields]
    assert [name for name in names if not re.search(rf"`(wavesmith\.)?{name}[`(]", text)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        text = (page.parent / (path or page.name)).read_text()
        headings = [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in re.findall(r"(?m)^#+ (.*)", text)]
        assert not anchor or anchor in headings, f"{path}#{anchor}"
