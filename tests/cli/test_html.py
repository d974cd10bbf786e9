"""The HTML report, as a reviewer uses it in Chromium."""

import io
import json
import re
import shutil
from contextlib import chdir, redirect_stdout

import pytest
from playwright.sync_api import sync_playwright
from support import TILE

import wavesmith
from wavesmith.analysis import graph_of
from wavesmith.cli import main
from wavesmith.codec import codec_for
from wavesmith.codec.addresses import Addresses
from wavesmith.isa.targets import target_named
from wavesmith.objfile.programs import program_of
from wavesmith.report.rows import Rows

MARKUP = "</script><img src=x onerror=alert(1)>"
TARGET = '.amdgcn_target "amdgcn-amd-amdhsa--gfx942"\n'
HAZARD = "v_exp_f32 v1, v0\nv_add_f32 v2, v1, v0\n"
FILLER = "s_mov_b32 s4, 0\n"
DESCRIPTOR = """\
.rodata
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 8
  .amdhsa_next_free_sgpr 8
  .amdhsa_accum_offset 8
  .amdhsa_group_segment_fixed_size {lds}
.end_amdhsa_kernel
"""
INCLUDED = r"""; helpers
.macro inner d
  ; the slow one
  v_exp_f32 v\d, v0
  v_add_f32 v2, v\d, v0
.endm
.macro outer d
.Lagain\@:
  inner \d
  s_cbranch_scc1 .Lagain\@
.endm
  s_mov_b32 s5, 0 ; included
"""
MACROS = f"""{TARGET}k:
.include "macros.inc"
\ts_cmp_eq_u32 s0, 0 ; compare
.rept 2
  outer 1
.endr
.Lback:
  s_cbranch_scc0 2
  .long 0xbf800000, 0xbf800001
  s_cbranch_scc0 .Lback
  v_mov_b32 v20, 0
  s_endpgm
{DESCRIPTOR.format(lds=1 << 20)}"""
# `first` has 60 hazards, some of them close together. `second` has the peak, and a load far from its use.
LONG = (
    f"{TARGET}.type first,@function\nfirst:\n"
    + "".join(HAZARD + FILLER * (number % 3 * 20) for number in range(60))
    + "s_endpgm\n.type second,@function\nsecond:\nglobal_load_dwordx4 v[4:7], v0, s[0:1]\n"
    + f"{FILLER * 200}s_branch .Lfar\ns_endpgm\n.Lfar:\n{FILLER * 200}"
    + "global_store_dwordx4 v0, v[4:7], s[0:1]\ns_endpgm\n"
)
LOAD, BRANCH, STORE = (
    LONG[: LONG.index(text)].count("\n") + 1 for text in ("global_load", "s_branch", "global_store")
)  # lines
FILES = {
    "macros.s": MACROS,
    "macros.inc": INCLUDED,
    "long.s": LONG,
    "tile.s": TILE,
    "warned.s": f"{TARGET}#define N 1\ns_endpgm\n",
    "broken.s": f"{TARGET}v_bogus v0\n",
    "markup.s": f'{TARGET}.file 1 "{MARKUP}"\n.type "{MARKUP}",@function\n"{MARKUP}":\n.loc 1 3\n{HAZARD}; {MARKUP}\n',
}


def report(*arguments):
    with redirect_stdout(io.StringIO()) as stream:
        main([*arguments, "--format", "html"])
    return stream.getvalue()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    (folder / "long.co").write_bytes(wavesmith.assemble_object(LONG, relocatable=True))
    with chdir(folder):
        (folder / "all.html").write_text(report("check", "long.co", *(name for name in FILES if name.endswith(".s"))))
    return folder


@pytest.fixture(scope="module")
def window():
    """One for all the tests. At 150%, an odd width is no whole number of the screen's pixels."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        context = browser.new_context(device_scale_factor=1.5, offline=True, permissions=["clipboard-read"])
        context.set_default_timeout(30_000)
        yield context.new_page()
        browser.close()


@pytest.fixture
def visit(window, site):
    def visit(address="", name="all.html", width=1100, scheme="light", anew=False):
        """As if the address were typed. Only `anew` loads a page that is open already, which takes longer."""
        window.set_viewport_size({"width": width, "height": 720})
        window.emulate_media(color_scheme=scheme)
        window.goto(f"{(site / name).as_uri()}#{address}")
        if anew:
            window.reload()
        return window

    def note(error):
        errors.append(error)

    errors = []
    window.on("pageerror", note)
    yield visit
    window.remove_listener("pageerror", note)
    assert errors == []


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_inner_texts()]


def current(page):
    """The listing's current line, which must be in view."""
    text, is_in_view = page.evaluate("""() => {
        const row = document.querySelector("#listing .current");
        const [own, box] = [row, row.closest("#listing")].map((one) => one.getBoundingClientRect());
        return [row.innerText, own.top >= box.top - 1 && own.bottom <= box.bottom + 1];
    }""")
    assert is_in_view
    return " ".join(text.split())


def chosen(page):
    return page.get_attribute("#detail .title", "href").partition("finding=")[2]


def copied(page):
    page.keyboard.press("Control+c")
    return page.evaluate("navigator.clipboard.readText()")


def test_the_page_needs_nothing_outside_itself(site):
    page = (site / "all.html").read_text()
    assert "default-src 'none'" in page and not re.search(r"https?:|<[^<>]*\b(src|href)=\"|url\(", page)


def test_the_plot_shows_at_a_fractional_scale(visit):
    page = visit("file=tile.s", width=1707, anew=True)
    assert page.locator("#curve").bounding_box()["width"] > 1200
    assert texts(page, "#caption") == ["Live vector registers along the code: at most 10, at line 24"]
    assert page.locator("#arrows path").count() == 1


def test_back_restores_controls_and_content(visit):
    def seen():
        return page.input_value("#kernels"), texts(page, "#programs :checked, #filters > :first-child"), current(page)

    page = visit("file=long.s")
    views = [seen()]
    page.select_option("#kernels", "second")
    views.append(seen())
    assert views[1][0] == "second" and "1 of 1 finding" in views[1][1] and "global_load" in views[1][2]
    page.select_option("#programs", label="tile.s (gfx942:xnack-): 1 error, 0 warnings")
    views.append(seen())
    page.uncheck("#filters input")
    assert texts(page, "#detail") == ["The filters hide every finding."] and not page.locator("#arrows path").count()
    for earlier in reversed(views):
        page.go_back()
        assert seen() == earlier and page.is_checked("#filters input >> nth=0")


def test_an_address_opens_its_finding_or_line(visit):
    page = visit("file=macros.s")
    page.click("#findings .row:has-text('trans-result') >> nth=1")
    address, detail = page.url.partition("#")[2], texts(page, "#detail")
    assert address == "file=macros.s&finding=hazard/trans-result@macros.inc:5~3"
    assert texts(visit(address, anew=True), "#detail") == detail and "v_add_f32" in current(page)
    assert current(visit(f"file=long.s&line={BRANCH}")).startswith(f"{BRANCH} 5 s_branch .Lfar")
    assert "This report has no 0x3." in visit("file=long.co&line=0x3").inner_text("#notice")


def test_the_overview_counts_and_narrows(visit):
    page = visit()
    assert "129 errors, 1 warning" in page.inner_text("#summary")
    assert texts(page, "#by-rule tbody tr")[0].startswith("hazard/trans-result error 123 4 ")
    assert texts(page, "#by-file tbody tr")[:3] == ["long.co gfx942 61 0", "long.s gfx942 61 0", "macros.s gfx942 4 0"]
    page.click("#by-rule >> text=wait/read-before-load")
    assert texts(page, "#by-file tbody tr") == ["long.co gfx942 1 0", "long.s gfx942 1 0"]
    page.click("#by-file >> text=long.s")
    assert texts(page, "#findings .row > :first-child") == [f"error line {STORE} wait/read-before-load"]


def test_the_peak_leads_to_its_line(visit):
    page = visit("file=long.s")
    for reach in (lambda: page.click("#caption a"), lambda: page.click(".pin"), lambda: page.press("#plot", "Enter")):
        assert current(page).startswith("5 ")
        reach()
        assert current(page).startswith(f"{LOAD} 5 global_load_dwordx4")
        page.go_back()


def test_every_mark_leads_to_its_finding(visit):
    page = visit("file=long.co")
    hits = """marks => marks.map((mark) => {
        const { x, y, width, height } = mark.getBoundingClientRect();
        return document.elementFromPoint(x + width / 2, y + height / 2) === mark;
    })"""
    assert set(page.eval_on_selector_all(".mark", hits)) == {True}
    shared, reached = page.locator(".mark[title$='one of 2 here']").last, set()
    for _ in range(2):
        place = re.search(r"0x\w+", shared.get_attribute("title"))[0]
        shared.click()
        assert chosen(page) == f"hazard/trans-result@{place}" and current(page).startswith(place)
        reached.add(place)
    assert len(reached) == 2
    page.keyboard.press("End")
    assert chosen(page).startswith("wait/read-before-load")
    page.keyboard.press("ArrowLeft")
    assert chosen(page).startswith("hazard/trans-result")


def test_a_line_leads_to_its_finding(visit):
    page = visit("file=long.s")
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.press("#listing", key)
    assert chosen(page) == "hazard/trans-result@7"
    page.click("#listing .marked .text >> nth=0")
    assert chosen(page) == "hazard/trans-result@5"
    page.press("#findings", "End")
    assert chosen(page) == f"wait/read-before-load@{STORE}"


def test_both_ends_and_the_path_are_links(visit):
    page = visit(f"file=long.s&finding=wait/read-before-load@{STORE}")
    for role, line in {"Producer": LOAD, "Through": BRANCH, "Consumer": STORE}.items():
        page.click(f"#detail tr:has-text('{role}') a")
        assert current(page).startswith(f"{line} ") and chosen(page) == f"wait/read-before-load@{STORE}"


def test_search_finds_a_register_in_its_ranges(visit):
    page = visit("file=long.s")
    page.press("#listing", "/")
    page.keyboard.type("v5")
    assert (page.inner_text("#hits"), current(page).split()[0]) == ("1 of 2", str(LOAD))
    page.keyboard.press("Enter")
    assert (page.inner_text("#hits"), current(page).split()[0]) == ("2 of 2", str(STORE))


def test_the_listing_reads_like_the_source(visit):
    page = visit("file=macros.s&line=macros.inc:4~2")
    rows = texts(page, "#listing .row")
    start = rows.index("macros.inc:12 1 s_mov_b32 s5, 0 ; included")
    assert rows[start + 1 : start + 8] == [
        "4 1 s_cmp_eq_u32 s0, 0 ; compare",
        "5 .rept 2",
        "6 outer 1",
        r"macros.inc:9 inner \d",
        "macros.inc:3 ; the slow one",
        ".Lagain0:",
        r"macros.inc:4 2 v_exp_f32 v\d, v0 => v_exp_f32_e32 v1, v0",
    ]
    rows = texts(visit("file=macros.s&line=10"), "#listing .row")
    assert rows[(at := rows.index("8 .Lback:")) - 1] == "7 .endr" and rows.count("7 .endr") == 1
    assert re.fullmatch(r"9 0 s_cbranch_scc0 2 => s_cbranch_scc0 \.L\w+ to 11", rows[at + 1])
    page = visit("file=long.co")
    page.fill("#search", "s_branch")
    label = re.search(r"s_branch (\.L\w+) to 0x", current(page))[1]
    assert f"{label}:" in texts(page, "#listing .label")


def test_findings_in_macros_and_on_descriptors_have_their_line_and_fix(visit):
    page = visit("file=macros.s&rule=hazard/trans-result")
    assert current(page).startswith(r"macros.inc:5 1 error v_add_f32 v2, v\d, v0")
    assert texts(page, ".remedy") == ["Fix: insert `s_nop 0` before macros.inc:5"]
    assert texts(page, "#detail tr a")[-4:] == ["macros.inc:5", "macros.inc:9", "line 6", "line 5"]
    assert current(visit("file=macros.s&rule=kernel/lds-size")).startswith("19 error .amdhsa_group_segment_fixed_size")
    assert "Raise .amdhsa_next_free_vgpr" in visit("file=macros.s&rule=kernel/vgpr-count").inner_text(".remedy")
    page.click("#detail tr:has-text('Descriptor') a")
    assert current(page) == "15 .amdhsa_kernel k"
    assert current(visit("file=warned.s")).startswith("2 warning #define N 1")


def test_a_file_that_could_not_be_checked_shows(visit, site):
    page = visit("file=tile.s")
    page.click("text=1 file could not be checked")
    assert texts(page, "#unchecked tbody tr") == [
        "broken.s could not be checked broken.s:2:1: invalid instruction 'v_bogus'"
    ]
    (site / "none.html").write_text(report("check", str(site / "broken.s")))
    assert "v_bogus" in visit(name="none.html").inner_text("#overview")


def test_a_narrow_window_is_readable(visit):
    for address in ("", f"file=long.s&finding=wait/read-before-load@{STORE}"):
        page = visit(address, width=640)
        assert page.evaluate("document.documentElement.scrollWidth") <= 640
    code = page.locator("#listing .current .text").bounding_box()
    assert code["x"] < 220 and code["x"] + code["width"] < 640
    assert page.eval_on_selector("#detail", "box => box.scrollHeight <= box.clientHeight && box.clientWidth > 600")


CONTRASTS = """() => {
    const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
    const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    const luminance = (colour) =>
        [0.2126, 0.7152, 0.0722].reduce((sum, share, at) => sum + share * linear(channels(colour)[at] / 255), 0.05);
    const behind = (box) => {
        const colour = getComputedStyle(box).backgroundColor;
        return channels(colour)[3] === 0 ? behind(box.parentElement) : colour;
    };
    return [...document.body.querySelectorAll("*")].filter((box) => box.checkVisibility()).map((box) => {
        const ratio = luminance(getComputedStyle(box).color) / luminance(behind(box));
        return box.textContent ? Math.max(ratio, 1 / ratio) : 21;
    });
}"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_contrast_and_severity_has_words(visit, scheme):
    for address in ("", "file=macros.s", "file=warned.s"):
        assert min(visit(address, scheme=scheme).evaluate(CONTRASTS)) >= 4.5
    page = visit("file=warned.s")
    for part in ("#filters label", "#findings .row", "#detail", "#listing .marked .flag"):
        assert texts(page, part)[0].startswith("warning")


def test_copied_code_is_code(visit):
    page = visit("file=long.s")
    start, end = (page.locator(f"#listing .row:has(.place bdi:text-is('{line}'))") for line in (4, 5))
    start.locator(".live").drag_to(end.locator(".notes a"))
    assert copied(page) == HAZARD
    page.click("#listing .row:has-text('first:') .text", position={"x": 0, "y": 8})
    page.eval_on_selector("#listing", "box => box.scrollTop = 2000")
    page.click("#listing .row:has(.place bdi:text-is('110')) .text", modifiers=["Shift"])
    assert copied(page).splitlines() == LONG.splitlines()[2:110]
    page = visit("file=macros.s")
    page.press("#listing", "Control+a")
    code = copied(page)
    assert "\ts_cmp_eq_u32 s0, 0 ; compare\n" in code
    written = MACROS.replace('.include "macros.inc"', INCLUDED)
    assert wavesmith.assemble(code) == wavesmith.assemble(written)


def test_a_long_fill_says_what_it_leaves_out():
    program = program_of(codec_for(target := target_named("gfx942")).decode(bytes(8)), target)
    listed = Rows(graph_of(program._replace(addresses=Addresses([0, 1004]))), []).as_json()
    assert listed["forms"][listed["rows"][1]] == ("; 1,000 more bytes of the same pattern are left out",)


def test_a_switch_that_lowering_adds_does_not_repeat_the_line(folder):
    (folder / "banks.s").write_text("v_mov_b32 v300, 0\ns_endpgm\n")
    data = json.loads(re.search(r'class="program">(.*?)</script>', report("check", "banks.s", "--target=gfx1250"))[1])
    assert [data["forms"][row][0] for row in data["rows"]][:2] == ["  ; added: s_set_vgpr_msb 64", "v_mov_b32 v300, 0"]


def test_millions_of_instructions_are_all_reached(visit, site):
    (site / "huge.co").write_bytes(wavesmith.assemble_object(f"{TARGET}{FILLER}s_endpgm\n", relocatable=True))
    page, more = report("check", str(site / "huge.co")), 2_000_000
    # Checking so many would take seconds, so the first is repeated in the page's data.
    text = re.search(r'class="program">(.*?)</script>', page)[1]
    data = json.loads(text)
    for name, value in {"rows": data["rows"][0], "steps": 4, "live": 0}.items():
        data[name][1:1] = [value] * more
    (site / "huge.html").write_text(page.replace(text, json.dumps(data)))
    page = visit(name="huge.html")
    page.eval_on_selector("#listing", "box => box.scrollTop = box.scrollHeight")
    page.wait_for_selector("#listing >> text=s_endpgm")
    places = [int(place, 16) for place in texts(page, "#listing .place")]
    assert places[-1] == 4 * (more + 1) and len(places) < 60
    page.hover("#listing")
    page.mouse.wheel(0, -100)
    page.wait_for_selector("#listing >> text=s_endpgm", state="detached")
    assert int(texts(page, "#listing .place")[-1], 16) in places[-7:-1]  # a few lines, as in a short listing


def test_a_launch_shows_its_profile_and_occurrences(visit, site):
    body = "v_lshlrev_b32 v1, 7, v0\nds_write_b32 v1, v0\ns_waitcnt 0\ns_endpgm\n"
    (site / "launch.s").write_text(f"{TARGET}k:\n{body}{DESCRIPTOR.format(lds=4096)}")
    (site / "run.html").write_text(report("run", str(site / "launch.s"), "--grid=2", "--block=64", "--profile"))
    page = visit(name="run.html")
    assert texts(page, "#titles") == ["line live count lanes conflict"]
    assert re.match(r"4 0 2 100% 32 \w+ ds_write_b32 v1, v0 .*collide in bank 0", current(page))
    assert re.search(r"line 4 in workgroup 0,0,0, wave 0, lane 32.*the first of \d+", texts(page, "#detail")[0])
    assert "times" in page.inner_text("#findings") and "LDS:" in page.inner_text("#totals")


def test_markup_stays_text(visit):
    page = visit("file=markup.s")
    page.select_option("#kernels", MARKUP)
    page.click("#findings .row")
    assert not page.locator("img").count()
    assert page.inner_text("#listing").count(MARKUP) == 4 and f"from {MARKUP}:3" in page.inner_text("#detail")
