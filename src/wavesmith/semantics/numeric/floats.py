"""Arithmetic on floats."""

from __future__ import annotations

import numpy as np

from wavesmith.semantics.numeric.call import Formula

FORMULAS: dict[str, Formula] = {
    "add": lambda _, x: [(x[0][0].view(np.float32) + x[1][0].view(np.float32)).view(np.uint32)],
    "mul": lambda _, x: [(x[0][0].view(np.float32) * x[1][0].view(np.float32)).view(np.uint32)],
}
