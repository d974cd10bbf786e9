"""A comment inside a statement outlives a rewrite of that statement."""

import re

import pytest
from support import lines

import wavesmith

LOAD = "global_load_dword v1, v0, s[0:1]"


@pytest.mark.parametrize(
    ("rewrite", "target", "text"),
    [
        ("optimize", "gfx942", "v_lshrrev_b32 v1, /*a*/ 16, v0 /*b*/ | /*c*/ v_add_u32/*d, e*/v1, /*a*/ v1, v2 ; f"),
        ("fix", "gfx942", f"{LOAD} | s_waitcnt /*a*/ vmcnt(1) /*a*/ lgkmcnt(0) ; b | v_mov_b32 v2, v1"),
        ("lower", "gfx1250", "v_mov_b32 /*a*/ v300, /*v1*/ v1 ; b"),
        ("lower", "gfx1250", ".irp n, /*a*/ 1, 300 | /*b*/ | v_mov_b32 /*c*/ v[\\n], 0 ; d | .endr"),
    ],
)
def test_every_comment_stays_once_and_changes_no_code(rewrite, target, text):
    source, comment = lines(f"{text} | s_endpgm"), re.compile(r"/\*(?!v300).*?\*/|; \w$", re.MULTILINE)
    result, bare = (getattr(wavesmith, rewrite)(one, target) for one in (source, comment.sub(" ", source)))
    assert result != source
    assert sorted(comment.findall(result)) == sorted(comment.findall(source))
    assert wavesmith.assemble(result, target) == wavesmith.assemble(bare, target)
