"""Operations on floats of one format, and the products that mix formats."""

from __future__ import annotations

from wavesmith.semantics.numeric.call import Formula
from wavesmith.semantics.numeric.floats import arithmetic, division, mixed, ordering, transcendental

FORMULAS: dict[str, Formula] = {
    **arithmetic.FORMULAS,
    **division.FORMULAS,
    **mixed.FORMULAS,
    **ordering.FORMULAS,
    **transcendental.FORMULAS,
}
