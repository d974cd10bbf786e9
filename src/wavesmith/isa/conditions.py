"""What scalar compares, constant moves and conditional branches mean."""

from __future__ import annotations

import re
from functools import cache

from wavesmith.isa.registers import EXEC, SCC, VCC

# Each relation as `eq` or `lt`: whether the operands swap, and whether the outcome is inverted.
_RELATIONS = {
    "eq": ("eq", False, False), "lg": ("eq", False, True), "lt": ("lt", False, False),
    "ge": ("lt", False, True), "gt": ("lt", True, False), "le": ("lt", True, True),
}  # fmt: skip
# The register that a branch tests, and whether it is taken when that is not zero.
BRANCH_TESTS = {
    "s_cbranch_scc0": (SCC, False), "s_cbranch_scc1": (SCC, True), "s_cbranch_vccz": (VCC, False),
    "s_cbranch_vccnz": (VCC, True), "s_cbranch_execz": (EXEC, False), "s_cbranch_execnz": (EXEC, True),
}  # fmt: skip
MOVE = "s_mov_b32"


@cache
def comparison(mnemonic: str) -> tuple[str, bool, bool, bool] | None:
    """The entry of `_RELATIONS`, and whether the operands are signed."""
    found = re.fullmatch(r"s_cmp_(eq|lg|lt|ge|gt|le)_([iu])32", mnemonic)
    return (*_RELATIONS[found[1]], found[2] == "i" and found[1] not in ("eq", "lg")) if found else None
