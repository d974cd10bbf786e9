"""The operations that need NumPy: floats, and conversions. `check` never loads them."""

from __future__ import annotations

from wavesmith.semantics.numeric import conversions, floats, narrow
from wavesmith.semantics.numeric.call import Formula

FORMULAS: dict[str, Formula] = {**floats.FORMULAS, **conversions.FORMULAS, **narrow.FORMULAS}
