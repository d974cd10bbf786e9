"""Registers by name and by operand code."""

from __future__ import annotations

from typing import NamedTuple

from wavesmith.isa import registers
from wavesmith.isa.layouts.schema import Layout
from wavesmith.isa.operand_kinds import Half, OperandKind

_FIRST_TTMP, _TTMPS = 108, 16
_WIDEST = 32  # registers in an operand
_KINDS = {"v": OperandKind.VGPR, "a": OperandKind.AGPR, "s": OperandKind.SGPR}  # by register file
FILES = {"v": "v", "s": "s", "a": "a", "acc": "a", "ttmp": "ttmp"}
# What each kind of operand is called in messages.
KIND_NAMES = {
    OperandKind.VGPR: "a VGPR",
    OperandKind.AGPR: "an AGPR",
    OperandKind.SGPR: "an SGPR",
    OperandKind.SPECIAL: "a special scalar register",
    OperandKind.M0: "m0",
    OperandKind.EXEC: "exec",
    OperandKind.EXEC_HI: "exec_hi",
    OperandKind.NULL: "null",
    OperandKind.APERTURE: "an aperture register",
    OperandKind.STATUS: "a status source",
    OperandKind.LDS_DIRECT: "src_lds_direct",
    OperandKind.INLINE: "an inline constant",
    OperandKind.LITERAL: "a literal",
    OperandKind.WIDE_LITERAL: "a 64-bit literal",
}
# The kinds whose names do not say how wide they are.
ANY_WIDTH = frozenset({OperandKind.NULL, OperandKind.APERTURE, OperandKind.STATUS})


class Registers(NamedTuple):
    """One register, or a tuple of them."""

    kind: OperandKind
    code: int  # the number of a vector register, or the operand code of a scalar one
    width: int
    text: str
    mask: int  # see `isa.registers`
    half: Half | None = None

    @property
    def alignment(self) -> int:
        """Of a scalar tuple."""
        return min(self.width, 2) if self.width < 3 else 4


class RegisterNames:
    def __init__(self, layout: Layout) -> None:
        self._sizes = {"v": 1024, "a": 256, "s": layout.sgprs, "ttmp": _TTMPS}
        self._numbered: dict[tuple[str, int, int], Registers] = {}
        self.named: dict[str, Registers] = {}
        for name, (code, kind) in layout.registers.items():
            address = registers.M0 if kind is OperandKind.LDS_DIRECT else 0
            self.named[name] = Registers(kind, code, 1, name, registers.named(name.removeprefix("src_")) | address)
            if (
                (pair := name.removesuffix("_lo")) != name
                and f"{pair}_hi" in layout.registers
                and kind not in ANY_WIDTH
            ):
                self.named[pair] = Registers(kind, code, 2, pair, registers.named(pair))
        self._by_code = {(one.code, one.width): one for one in self.named.values()}
        self.named |= {alias: self.named[name] for alias, name in layout.register_aliases.items()}

    def numbered(self, file: str, first: int, width: int) -> Registers | None:
        """None where the file ends before the tuple does."""
        if (known := self._numbered.get((file, first, width))) is not None:
            return known
        if not 0 <= first <= self._sizes[file] - width:
            return None
        text = f"{file}{first}" if width == 1 else f"{file}[{first}:{first + width - 1}]"
        mask = registers.span(file, first, width)
        kind, code = (OperandKind.SGPR, _FIRST_TTMP + first) if file == "ttmp" else (_KINDS[file], first)
        found = Registers(kind, code, width, text, mask)
        if width <= _WIDEST:
            self._numbered[file, first, width] = found
        return found

    def scalar(self, code: int, width: int) -> Registers | None:
        if code < self._sizes["s"]:
            return self.numbered("s", code, width)
        if _FIRST_TTMP <= code < _FIRST_TTMP + _TTMPS:
            return self.numbered("ttmp", code - _FIRST_TTMP, width)
        single = self._by_code.get((code, 1))
        if single and single.kind in ANY_WIDTH and width == 2 and single.text.endswith("_lo"):
            return single._replace(mask=3 * single.mask)
        return single if single and single.kind in ANY_WIDTH else self._by_code.get((code, width))
