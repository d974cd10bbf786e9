"""The same C gives the same results, compiled for a GPU and for this CPU."""

import shutil

import pytest

from tools.random_c import wrong_words


@pytest.mark.skipif(shutil.which("clang-22") is None, reason="clang-22 is not installed")
@pytest.mark.parametrize(
    ("seed", "target", "level", "wave64"),
    [
        (1, "gfx90a", "1", False),
        (2, "gfx942", "0", False),
        (3, "gfx950", "3", False),
        (4, "gfx1100", "2", True),
        (5, "gfx1200", "s", False),
        (6, "gfx1250", "2", False),
        (7, "gfx1010", "0", True),
        (8, "gfx1030", "2", False),
    ],
)
def test_a_random_kernel(seed, target, level, wave64):
    assert wrong_words(seed, target, level, wave64) == 0
