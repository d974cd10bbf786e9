"""Tests gemm.s with no GPU: python -m pytest examples"""

from pathlib import Path

import numpy as np
import pytest

import wavesmith

SOURCE = Path(__file__).with_name("gemm.s").read_text()


def test_it_has_every_wait_that_it_needs():
    assert wavesmith.check(SOURCE) == []


@pytest.mark.parametrize(("m", "n", "k"), [(16, 16, 16), (48, 32, 128)])
def test_it_gives_the_product(m, n, k):
    random = np.random.default_rng(0)
    a, b = (random.standard_normal((rows, k)).astype(np.float16) for rows in (m, n))
    c = np.zeros((m, n), np.float32)

    result = wavesmith.run(SOURCE, [a, b, c, n, k], grid=(n // 16, m // 16), block=64)

    assert result.findings == []
    np.testing.assert_allclose(c, a.astype(float) @ b.astype(float).T, atol=1e-4)
