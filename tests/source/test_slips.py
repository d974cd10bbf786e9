"""Each slip in a source gets one message, and large sources stay cheap."""

import pickle
import tracemalloc

import pytest
from support import lines

import wavesmith
from wavesmith import jobs
from wavesmith.analysis import graph_of
from wavesmith.options import Options
from wavesmith.source import limits

KERNEL = "k: s_endpgm | .rodata | .amdhsa_kernel k | {} | .end_amdhsa_kernel"
SETTINGS = {"next_free_vgpr": 8, "next_free_sgpr": 8, "accum_offset": 8, "user_sgpr_count": 2, "ieee_mode": 1}


def refusal(source):
    with pytest.raises(wavesmith.SourceError) as caught:
        wavesmith.assemble(lines(source), "gfx942")
    return caught.value


def findings(source, **options):
    return [(one.rule, one.line) for one in wavesmith.check(lines(source), "gfx942", **options)]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("v_ad_f32 v0, v1, v2 | v_mov_b32 v0, v1, v2 | s_nop 0 | s_wiatcnt 0", [1, 2, 4]),
        ("bad 1 | bad 1 | .lnog 1 | s_branch nowhere", [1, 2, 3, 4]),
        (".macro m | bad 1 | .endm | m | m | .rept 9 | worse 1 | .endr", [2, 7]),
        (".macro m | s_branch nowhere | .endm | m | m", [2]),
        (".set a, ( | b = a + ( | v_mov_b32 v[a], 0 | .long b | bad 1", [1, 5]),
        (".sett a, 1 | v_mov_b32 v[a], 0 | bad 1", [1, 3]),
        ("loop | s_branch loop | bad 1", [1, 3]),
        (".if ( | a = 1 | .else | a = 2 | .endif | v_mov_b32 v[a], 0 | bad 1", [1, 7]),
        (".if 0 | .elseif ( | .else | .endif | bad 1", [2, 5]),
        (r".macro m a, a | .long \a | .endm | m 1 | bad 1", [1, 5]),
        (r".irp | .long \a | .endr | bad 1", [1, 4]),
        (r".macr m a | .long \a | .endm | m 1", [1]),
        ('.include "absent" | its_macro 1', [1]),
        ("bad 1 | .end , | prose", [1, 2]),
        (".macro m | .exitm , | .endm | m | bad 1", [2, 5]),
        (".macro m | m | m | .endm | m", [2]),
        (KERNEL.format(".amdhsa_next_free_vgrp 8") + " | bad 1", [4, 6]),
    ],
)
def test_every_error_is_reported_once_and_no_echo(source, expected):
    error = pickle.loads(pickle.dumps(refusal(source)))
    assert [one.line for one in (error, *error.others)] == expected


def test_errors_stop_at_the_cap():
    error = refusal(" | ".join(["bad 1"] * 100))
    assert len(error.others) == limits.MAX_ERRORS - 1
    assert "too many errors" in str(error)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, -1) for name in SETTINGS),
        *((name, 1 << 62) for name in SETTINGS),
        ("next_free_vgpr", 513),
        ("accum_offset", 6),
        ("accum_offset", 12),
    ],
)
def test_a_setting_out_of_range_gets_its_own_line(name, value):
    settings = " | ".join(f".amdhsa_{key} {number}" for key, number in (SETTINGS | {name: value}).items())
    error = refusal(KERNEL.format(settings))
    assert (error.line, error.others) == (4 + list(SETTINGS).index(name), ())


@pytest.mark.parametrize(
    "line", ["#if 0", "#define N 4", "  #  define TILE_M (4 * 2)", '# include "a.h"', "#include <a.h>", "#pragma once"]
)
def test_a_preprocessor_line_is_quoted(line):
    (finding,) = wavesmith.check(f"s_nop 0\n{line}\ns_endpgm", "gfx942")
    assert (finding.rule, finding.severity, finding.line) == ("encoding/preprocessor-line", "warning", 2)
    assert line.strip() in finding.message and "cpp" in finding.message


@pytest.mark.parametrize(
    "text",
    [
        '# 12 "k.S"',
        "# if the tile is full | # else",
        "# define the tile",
        "# include the bias",
        "#iffy",
        "/* | #if 0 | */",
        "#if 0 ; wavesmith: ignore[preprocessor-line]",
    ],
)
def test_other_comments_are_quiet(text):
    assert findings(f"{text} | s_endpgm") == []


def test_indented_conditions_count_in_pairs():
    assert [line for _, line in findings("# if N > 1 | s_nop 0 | # else | # endif | s_endpgm")] == [1, 3, 4]


def test_an_error_comes_with_a_note_on_the_preprocessor():
    assert "'#define N 4' is read as a comment" in str(refusal("#define N 4 | v_mov_b32 v[N], 0"))


def test_a_misspelt_ignore_is_named_and_the_other_names_work():
    source = "v_exp_f32 v1, v0 | v_add_f32 v2, v1, v1 ; wavesmith: ignore[{}] | s_endpgm"
    assert findings(source.format("trans-result")) == []
    (finding,) = wavesmith.check(lines(source.format("trans-reslt, hazard")), "gfx942")
    assert finding.message == "there is no rule 'trans-reslt' to ignore; did you mean trans-result?"
    assert findings("s_endpgm | ; wavesmith: ignore[nope]") == [("encoding/unknown-rule", 2)]


def test_a_repetition_counts_only_its_own_lines(monkeypatch):
    monkeypatch.setattr(limits, "MAX_EXPANDED_LINES", 100)
    assert len(wavesmith.assemble(lines(".rept 100 | s_nop 0 | .endr"), "gfx942")) == 400
    assert "more than 100 lines" in refusal(".rept 101 | s_nop 0 | .endr").cause


def test_nested_repetitions_are_refused_before_they_begin(monkeypatch):
    source = ".rept 10 | .rept 2 * 4 | s_nop 0 | .endr | .if 0 | .rept 999 | s_nop 1 | .endr | .endif | .endr"
    monkeypatch.setattr(limits, "MAX_EXPANDED_LINES", 160)
    assert len(wavesmith.assemble(lines(source), "gfx942")) == 320
    monkeypatch.setattr(limits, "MAX_EXPANDED_LINES", 159)
    assert refusal(source).line == 1


def test_code_after_a_long_fill_keeps_its_place_and_the_fill_is_counted():
    source = ".fill 1000000, 4, 0xbf800000 | v_exp_f32 v1, v0 | v_add_f32 v2, v1, v1 | s_endpgm"
    (finding,) = wavesmith.check(lines(source), "gfx942")
    assert (finding.line, finding.address) == (3, 4_000_004)
    (program,) = jobs.programs_of(jobs.text_input(lines(source)), Options(target="gfx942"))
    assert graph_of(program).count_instructions() == 1_000_003


@pytest.mark.parametrize("job", [wavesmith.check, wavesmith.assemble_object])
def test_a_fill_takes_a_few_times_its_size(job):
    tracemalloc.start()
    try:
        job(lines("s_endpgm | .fill 4000000, 4, 0"), "gfx942")
        assert tracemalloc.get_traced_memory()[1] < 4 * 16_000_000
    finally:
        tracemalloc.stop()
