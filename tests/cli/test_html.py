"""The HTML report, as headless Chromium shows it."""

import re
import shutil
import subprocess

import pytest
from support import TILE, run

needs_chromium = pytest.mark.skipif(shutil.which("chromium") is None, reason="chromium is not installed")
MARKUP = "</script><img src=x onerror=alert(1)>"


def report(source):
    return run("check", "-", "--target", "gfx942", "--format", "html", stdin=source).stdout


def shown(page, folder, action=""):
    """The document without its scripts. `action` is run in it as a user's would be."""
    if action:
        page = re.sub("<meta http-equiv.*", "", page) + f"<script>{action}</script>"
    (folder / "report.html").write_text(page)
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--window-size=1400,900", "--dump-dom"]
    command = ["chromium", *flags, f"--user-data-dir={folder / 'profile'}", (folder / "report.html").as_uri()]
    document = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    return re.sub(r"(?s)<script.*?</script>", "", document)


def test_the_page_needs_nothing_outside_itself():
    assert not re.search(r"https?:|\b(src|href)=|url\(", report(TILE))


@needs_chromium
def test_listing_arrow_and_plot(tmp_path):
    document = shown(report(TILE), tmp_path)
    assert "global_store_dwordx4 v0, a[0:3], s[8:9]" in document
    assert document.count("<path ") == 1
    assert "Live vector registers along the code: at most 10." in document


@needs_chromium
def test_a_filter_hides_its_rule(tmp_path):
    document = shown(report(TILE), tmp_path, "document.querySelector('#filters input').click()")
    assert "The filters hide every finding." in document
    assert "<path " not in document


@needs_chromium
def test_markup_stays_text(tmp_path):
    name = f'"{MARKUP}"'
    document = shown(
        report(f".type {name},@function\n{name}:\nv_exp_f32 v0, v1 ; {MARKUP}\nv_add_f32 v2, v0, v3\n"), tmp_path
    )
    assert "<img" not in document
    assert document.count("&lt;img src=x") >= 2


@needs_chromium
def test_only_the_rows_in_view_exist(tmp_path):
    document = shown(report(".rept 25000\nv_exp_f32 v0, v1\nv_add_f32 v2, v0, v3\n.endr\n"), tmp_path)
    assert "50,000 instructions" in document
    assert 20 < document.count('class="row') < 200
