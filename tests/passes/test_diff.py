"""The diff that a rewrite prints turns the old text into the new."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from wavesmith import jobs
from wavesmith.options import Options
from wavesmith.passes.diff import unified_diff
from wavesmith.passes.fix import fix
from wavesmith.rules import RULES

PIECES = [
    "ds_read_b32 v0, v8",
    "\tv_mov_b32 v1, v0 ; why",
    "1: v_exp_f32 v2, v1",
    "v_add_f32 v3, v2, v2",
    "s_waitcnt vmcnt(1)",
]
TEXTS = st.builds(
    lambda rows, last: "".join(map("".join, rows)) + last,
    st.lists(st.tuples(st.sampled_from([*PIECES, *["; far"] * 5]), st.sampled_from(["\n", "\r\n", "\r"])), min_size=20),
    st.sampled_from(["s_endpgm\n", *PIECES]),
)


def patch_lines(text):
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def patched(text, diff):
    """Unlike `patch`, it allows no offset and no fuzz."""
    old, new, done = patch_lines(text), [], 0
    hunks = re.split(r"(?m)^@@ -(\d+),?(\d*) \+(\d+),?(\d*) @@\n", diff.replace("\n\\ No newline at end of file", "\0"))
    for at in range(1, len(hunks), 5):
        start, length, new_start, new_length = (int(figure or 1) for figure in hunks[at : at + 4])
        rows = [row.removesuffix("\0\n") for row in patch_lines(hunks[at + 4])]
        before, after = ([row[1:] for row in rows if row[0] != other] for other in "+-")
        new += old[done : start - 1]
        done = start - 1 + length
        assert (before, new_start, new_length) == (old[start - 1 : done], len(new) + 1, len(after))
        new += after
    return "".join(new + old[done:])


@settings(max_examples=60)
@given(TEXTS)
def test_it_applies_exactly(text):
    draft = fix(jobs.draft_of(jobs.text_input(text), Options("gfx942")), RULES)
    assert patched(text, unified_diff(draft)) == draft.main.text
