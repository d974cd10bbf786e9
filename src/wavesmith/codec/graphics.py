"""The operands that only graphics instructions have."""

from __future__ import annotations

from wavesmith.codec.immediates import Style
from wavesmith.errors import StatementError

_EXPORTS = {index: f"mrt{index}" for index in range(8)} | {12 + index: f"pos{index}" for index in range(5)}
_EXPORTS |= {8: "mrtz", 20: "prim", 21: "dual_src_blend0", 22: "dual_src_blend1"}


def _named(names: dict[int, str], what: str) -> type[Style]:
    class Named(Style):
        """A bare word, which the scanner hands over as a symbol."""

        words = {name: code for code, name in names.items()}  # noqa: RUF012
        lossy = True

        def show(self, value: int) -> str:
            return names.get(value, f"invalid_target_{value}")

        def number(self, value: object, _: str = "") -> int:
            raise StatementError(f"expected {what}")

    return Named


ExportTarget = _named(_EXPORTS, "an export target such as mrt0")
Attribute = _named({code: f"attr{code >> 2}.{'xyzw'[code & 3]}" for code in range(256)}, "an attribute such as attr0.x")
