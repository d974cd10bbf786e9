"""The language server, through a real client and its standard streams."""

import json
import re
import subprocess
import sys

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from support import COMMAND, TILE, lines, run

import wavesmith
from tools.editor import Editor

TARGET = '.amdgcn_target "amdgcn-amd-amdhsa--gfx942:xnack-"\n'
EARLY = "global_load_dword v1, v0, s[0:1]\nv_mov_b32 v2, v1\n"
(EARLY_RULE,) = (one.rule for one in wavesmith.check(TARGET + EARLY))
STORE = TILE.splitlines().index("  global_store_dwordx4 v0, a[0:3], s[8:9]")


@pytest.fixture(scope="module")
def shared():
    editor = Editor()
    yield editor
    editor.quit()


@pytest.fixture
def editor(shared):
    yield shared
    for uri in list(shared.versions):
        shared.close(uri)
    assert shared.messages == []


@pytest.fixture
def uri(tmp_path):
    return (tmp_path / "k.s").as_uri()


def brief(diagnostics):
    return [(one.range.start.line, one.code) for one in diagnostics]


def at(editor, method, uri, line, character=0):
    params = getattr(types, f"{method.title()}Params")(
        types.TextDocumentIdentifier(uri), types.Position(line, character)
    )
    return editor.request(f"textDocument/{method}", params)


def actions(editor, uri, line, only=None):
    span = types.Range(types.Position(line, 0), types.Position(line, 0))
    params = types.CodeActionParams(types.TextDocumentIdentifier(uri), span, types.CodeActionContext([], only))
    return editor.request(types.TEXT_DOCUMENT_CODE_ACTION, params)


def applied(text, edits):
    starts = [0, *(found.end() for found in re.finditer("\n", text))]
    for edit in reversed(edits):
        start, end = (starts[one.line] + one.character for one in (edit.range.start, edit.range.end))
        text = text[:start] + edit.new_text + text[end:]
    return text


def fixed(editor, uri, text, line):
    editor.check(uri, text)
    (change,) = actions(editor, uri, line)[0].edit.document_changes
    assert (change.text_document.uri, change.text_document.version) == (uri, editor.versions[uri])
    return applied(text, change.edits)


def test_a_finding_has_its_producer_and_goes_with_the_fault(editor, uri):
    (one,) = editor.check(uri, TILE)
    assert (one.code, one.severity) == ("hazard/mfma-result-read", types.DiagnosticSeverity.Error)
    assert one.range == types.Range(types.Position(STORE, 2), types.Position(STORE, 41))
    producer = one.related_information[0].location
    assert (producer.uri, TILE.splitlines()[producer.range.start.line].split()[0]) == (uri, "v_mfma_f32_16x16x16_f16")
    assert not editor.check(uri, wavesmith.fix(TILE))


MACRO = lines(".macro copy to | v_mov_b32 \\to, v1 | .endm | global_load_dword v1, v0, s[0:1] | copy v2")
BANKED = lines(
    '.amdgcn_target "amdgcn-amd-amdhsa--gfx1250" | v_mov_b32 v300, 0 | ds_load_b32 v1, v0 | v_mov_b32 v2, v1'
)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (TILE, STORE),
        (TILE.replace("\n  ", "\n\t").replace("\n", "\r\n"), STORE),
        (TARGET + EARLY.rstrip(), 2),
        (TARGET + EARLY.replace("v_mov", "s_waitcnt lgkmcnt(0) ; kept\nv_mov"), 3),
        (TARGET + "s_cbranch_scc0 3\n" + EARLY + "s_endpgm\n", 3),
        (TARGET + MACRO, 2),
        (TARGET + MACRO, 5),
        (BANKED, 3),
    ],
    ids=["pad", "crlf", "no-end", "tighten", "offset", "body", "use", "banks"],
)
def test_a_quick_fix_writes_what_fix_does(editor, uri, text, line):
    assert fixed(editor, uri, text, line) == wavesmith.fix(text) != text


def test_fixing_all_is_resolved_later_and_refused_once_stale(editor, uri):
    text = TARGET + EARLY + EARLY.replace("v1", "v3")
    editor.check(uri, text)
    _, everything = actions(editor, uri, 2)
    assert everything.edit is None
    (change,) = editor.request(types.CODE_ACTION_RESOLVE, everything).edit.document_changes
    assert applied(text, change.edits) == wavesmith.fix(text)
    editor.type(uri, "\n" + text)
    with pytest.raises(JsonRpcException, match="has changed"):
        editor.request(types.CODE_ACTION_RESOLVE, everything)


def test_savings_are_quick_fixes(editor, uri, tmp_path):
    (tmp_path / "wavesmith.toml").write_text('select = ["default", "perf"]')
    good = wavesmith.fix(TILE)
    for old, new in (("  s_endpgm", "  s_nop 3\n  s_endpgm"), (re.search(r"s_nop \d+", good)[0], "s_nop 15")):
        text = good.replace(old, new)
        (one,) = editor.check(uri, text)
        assert one.code == "perf/needless-padding"
        assert fixed(editor, uri, text, one.range.start.line) == good


@pytest.mark.parametrize(
    "broken",
    ["v_bogus v1", "v_mov_b32 v1,", ".set x, 1 +", ".if", ".if 1", ".macro m", ".endfi", ".rept 2", "/* typing", '"',
     '.include "absent.inc"', "s_branch nowhere", ".amdhsa_kernel", ".error", "é😀", ".endm"],
)  # fmt: skip
def test_a_broken_line_leaves_the_rest_checked(editor, uri, broken):
    found = editor.check(uri, f"{TARGET}{EARLY}s_waitcnt 0\n{broken}\n{EARLY}v_mov_b32 v1, v2, v3\n")
    assert brief(found) == [(2, EARLY_RULE), (4, None), (6, EARLY_RULE), (7, None)]


def test_many_errors_leave_the_rest_checked_and_mendable(editor, uri):
    text = TARGET + "v_mov_b32 v1,\n" * 30 + EARLY
    assert len(editor.check(uri, text)) == 31
    assert fixed(editor, uri, text, 32) == text.replace("v_mov_b32 v2", "s_waitcnt vmcnt(0)\nv_mov_b32 v2")


@pytest.mark.parametrize("whole", ["v_lshlrev_b32 v1, 3, v0", "s_waitcnt vmcnt(0)", "s_endpgm", "s_cmp_lg_u32 s10, 0"])
def test_a_half_typed_line_brings_no_findings(editor, uri, whole):
    assert [one.code for one in editor.check(uri, wavesmith.fix(TILE).replace(whole, whole[:-1]))] == [None]


def test_includes_are_read_from_the_editor_and_show_in_both_files(editor, uri, tmp_path):
    (included := tmp_path / "m.inc").write_text(".macro copy\ns_waitcnt 0\n.endm\n")
    assert not editor.check(uri, TARGET + lines('.include "m.inc" | global_load_dword v1, v0, s[0:1] | copy'))
    assert brief(editor.check(included.as_uri(), ".macro copy\nv_mov_b32 v2, v1\n.endm\n")) == [(1, EARLY_RULE)]
    (one,) = editor.wait_for(uri, lambda last: last.diagnostics)
    assert (one.range.start.line, one.related_information[1].location.uri) == (3, included.as_uri())
    assert actions(editor, uri, 3)[0].edit.document_changes[0].text_document.uri == included.as_uri()
    editor.close(included.as_uri())
    assert not editor.wait_for(uri, lambda last: not last.diagnostics)


def test_an_include_may_be_opened_first_and_never_saved(editor, uri, tmp_path):
    included = (tmp_path / "new.inc").as_uri()
    (one,) = editor.check(included, EARLY)
    assert "names no target" in one.message
    assert brief(editor.check(uri, TARGET + '.include "new.inc"\n')) == [(1, EARLY_RULE)]
    assert editor.wait_for(included, lambda last: brief(last.diagnostics) == [(1, EARLY_RULE)])


def test_settings_and_baselines_are_read_again_when_they_change(editor, uri, tmp_path):
    def after(settings):
        (tmp_path / "wavesmith.toml").write_text(settings)
        at(editor, "hover", uri, 0)
        return editor.wait_for(uri, lambda _: True)

    assert brief(editor.check(uri, EARLY)) == [(0, None)]
    (tmp_path / "wavesmith.toml").write_text('target = "gfx942:xnack-"')
    assert editor.wait_for(uri, lambda last: brief(last.diagnostics) == [(1, EARLY_RULE)])
    (tmp_path / "k.s").write_text(EARLY)
    run("check", "k.s", "--write-baseline", "known.json", cwd=tmp_path)
    assert not after('target = "gfx942:xnack-"\nbaseline = "known.json"')
    assert not after('target = "gfx942:xnack-"\nignore = ["wait"]')
    assert not after('target = "gfx942"\nexclude = ["k.s"]')
    assert "did you mean target" in after('targt = "gfx942"')[0].message


def test_a_plain_client_gives_the_target_and_counts_bytes(uri):
    general = types.GeneralClientCapabilities(position_encodings=["utf-8"])
    editor = Editor({"target": "gfx942:xnack-"}, types.ClientCapabilities(general=general))
    text = EARLY.replace("v_mov", "/* é😀 */ v_mov")
    (one,) = editor.check(uri, text)
    (action,) = actions(editor, uri, 1)
    editor.quit()
    assert (one.range.start.character, list(action.edit.changes)) == (13, [uri])


@pytest.mark.parametrize("name", ["untitled:Untitled-1", "file://localhost{}/a%20b%23%C3%A9%ff.s", "file:{}/%00.s"])
def test_odd_uris_and_wide_characters(editor, tmp_path, name):
    text = "\ufeff" + (TARGET + "; \f\u2028\n" + EARLY.replace("v_mov", "/* é😀 */ v_mov")).replace("\n", "\r\n")
    (one,) = editor.check(name.format(tmp_path), text)
    assert one.range == types.Range(types.Position(3, 10), types.Position(3, 26))


def test_hover_describes_an_instruction_and_a_use(editor, uri):
    editor.check(uri, TARGET + MACRO + "global_store_dword v0, v2, s[0:1]\n")
    for line in (2, 5):
        text = at(editor, "hover", uri, line).contents.value
        for part in ("v_mov_b32_e32 v2, v1", "01 03 04 7e", "reads:  v1", "writes: v2", "after:  s[0:1], v0, v2  ("):
            assert part in text
    assert at(editor, "hover", uri, 0) is None


def test_hover_tells_what_a_wait_is_waiting_for_around_a_loop(editor, uri):
    loads = [f"global_load_dword v{number}, v0, s[0:1]" for number in range(1, 5)]
    code = [loads[0], "s_waitcnt vmcnt(0)", loads[1], "top:", loads[2], "s_waitcnt vmcnt(1)", loads[3], "s_branch top"]
    editor.check(uri, TARGET + "\n".join(code))
    finished, left = at(editor, "hover", uri, 6).contents.value.split("waits for")[1].split("leaves in flight")
    assert (re.findall(r"line (\d+)", finished), re.findall(r"line (\d+)", left)) == (["4", "6", "8"], ["6"])


def test_a_file_name_stays_text_in_a_hover(editor, uri, tmp_path):
    (tmp_path / "```[a](b)<i>.inc").write_text("ds_read_b32 v1, v0\n")
    editor.check(uri, TARGET + '.include "```[a](b)<i>.inc"\ns_waitcnt lgkmcnt(0)\n')
    assert "\n````text\n```[a](b)<i>.inc:1: ds_read_b32 v1, v0\n````" in at(editor, "hover", uri, 2).contents.value


def test_definitions(editor, uri, tmp_path):
    (included := tmp_path / "m.inc").write_text(
        lines(".macro pad n | s_nop \\n | .endm | .if 0 | N = 1 | .endif | N = 2")
    )
    code = '.include "m.inc" | .set R, 1 | .set R, 2 | top: pad N | 1: /*😀*/ v_mov_b32 v[R], 0'
    editor.check(uri, TARGET + lines(code + " | s_branch top | s_branch 1b"))

    def goes(line, character):
        (place,) = at(editor, "definition", uri, line, character)
        return place.uri, place.range.start.line, place.range.start.character

    other = included.as_uri()
    assert [goes(1, 12), goes(4, 6), goes(4, 9)] == [(other, 0, 0), (other, 0, 7), (other, 6, 0)]
    assert [goes(5, 22), goes(6, 10), goes(7, 10)] == [(uri, 3, 5), (uri, 4, 0), (uri, 5, 0)]


def test_completion_has_the_targets_mnemonics(editor, uri):
    def offered(target, typed):
        editor.type(uri, TARGET.replace("gfx942:xnack-", target) + typed)
        return {item.label for item in at(editor, "completion", uri, 1, len(typed)).items}

    assert {"v_mfma_f32_16x16x16_f16", "v_dual_mov_b32"} & offered("gfx942", " v_") == {"v_mfma_f32_16x16x16_f16"}
    assert {"v_mfma_f32_16x16x16_f16", "v_dual_mov_b32"} & offered("gfx1100", "a: v_") == {"v_dual_mov_b32"}
    assert offered("gfx942", "v_mov_b32 v") == offered("gfx942", "; v") == set()


def test_a_burst_of_edits_is_checked_far_fewer_times(editor, uri):
    text = TARGET + "s_nop 0\n" * 2000
    for number in range(40):
        editor.type(uri, f"{text}s_sleep {number}\n")
    assert len(editor.check(uri, text + EARLY)) == 1
    assert sum(one.uri == uri for one in editor.published) < 20


@pytest.mark.parametrize("text", ["", "\0", "\ud800", TARGET.replace("942", "9999"), TARGET + ".rept 1 << 40\n.endr"])
def test_odd_texts_and_places_get_answers(editor, uri, text):
    found = editor.check(uri, text)
    assert len(found) == bool(text) and "wavesmith failed" not in str(found)
    for place, line in ((uri, 0), (uri, 99), ("file:///never/opened.s", 0)):
        assert at(editor, "hover", place, line, 99) is at(editor, "definition", place, line, 99) is None
        assert not actions(editor, place, line) and not at(editor, "completion", place, line, 99).is_incomplete


def test_standard_output_has_only_the_protocol_whatever_comes_in():
    document = {"uri": "untitled:a", "languageId": "asm", "version": 1, "text": TARGET + '.print "noise"\n'}
    position = {"line": 1, "character": 0}
    messages = [
        {"id": 1, "method": "initialize", "params": {"capabilities": {}, "initializationOptions": {"target": "x"}}},
        {"method": "textDocument/didOpen", "params": {"textDocument": document}},
        {"id": 2, "method": "textDocument/hover", "params": {}},
        {"id": 3, "method": "no/such"},
        {"id": 4, "method": "textDocument/hover", "params": {"textDocument": document, "position": position}},
        {"id": 5, "method": "shutdown"},
        {"method": "exit"},
    ]  # fmt: skip
    bodies = [json.dumps({"jsonrpc": "2.0", **one}) for one in messages]
    sent = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in [bodies[0], "{oops", *bodies[1:]])
    result = subprocess.run([*COMMAND, "lsp"], input=sent.encode(), capture_output=True, timeout=60)
    first, *answers = re.split(rb"Content-Length: \d+\r\n(?:Content-Type: .*\r\n)?\r\n", result.stdout)
    answers = list(map(json.loads, answers))
    assert (first, result.returncode) == (b"", 0)
    assert {one.get("id") for one in answers} >= {1, 2, 3, 4, 5} and "'x'" in answers[0]["params"]["message"]


def test_without_pygls_the_command_names_the_extra():
    script = "import sys; sys.modules['pygls'] = None; from wavesmith.cli import main; sys.exit(main(['lsp']))"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, "wavesmith[lsp]" in result.stderr) == (2, True)


def test_a_remembered_statement_follows_its_symbols(editor, uri):
    def check(definition):
        return brief(editor.check(uri, f"{TARGET}{definition}\n" + EARLY.replace("v2, v1", "v2, v[R + 1]")))

    assert [check(one) for one in ("R = 0", "R = 1", "R = 0", "", "R:")] == [
        [(3, EARLY_RULE)], [], [(3, EARLY_RULE)], [(3, None)], [(3, None)],
    ]  # fmt: skip
