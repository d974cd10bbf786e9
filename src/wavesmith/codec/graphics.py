"""The operands that only graphics instructions have."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from wavesmith.codec.immediates import Style
from wavesmith.codec.register_names import Registers
from wavesmith.errors import StatementError
from wavesmith.isa.layouts.schema import Layout


def _named(names_in: Callable[[Layout], Mapping[int, str]], kind: str, what: str) -> type[Style]:
    class Named(Style):
        """A bare word, which the scanner hands over as a symbol."""

        lossy = True

        def __init__(self, layout: Layout, width: int) -> None:
            super().__init__(layout, width)
            self._names = names_in(layout)
            self.words = {name: code for code, name in self._names.items()}

        def show(self, value: int) -> str:
            return self._names.get(value, f"invalid_{kind}_{value}")

        def number(self, value: object, _: str = "") -> int:
            if isinstance(value, Registers) and value.text in self.words:  # `null` is a register too
                return self.words[value.text]
            raise StatementError(f"expected {what}")

    return Named


def _attributes(_: Layout) -> dict[int, str]:
    return {code: f"attr{code >> 2}.{'xyzw'[code & 3]}" for code in range(256)}


ExportTarget = _named(lambda layout: layout.exports, "target", "an export target such as mrt0")
Attribute = _named(_attributes, "attribute", "an attribute such as attr0.x")
Parameter = _named(lambda _: {0: "p10", 1: "p20", 2: "p0"}, "param", "p0, p10 or p20")
