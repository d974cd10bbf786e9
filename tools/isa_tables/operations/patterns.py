"""How a family of operations is written down.

A pattern matches a whole mnemonic, without its unit and suffix, and the first that does decides. In a template, `{1}`
is the pattern's first group, and `{t}` the type that ends the mnemonic. `{w}` is `64` if that type is so wide, and
`{s}` is `_signed` if it is signed.
"""

from __future__ import annotations

import re

TWO, SWAPPED, THREE = "src0:{t} src1:{t}", "src1:{t} src0:{t}", "src0:{t} src1:{t} src2:{t}"
_RELATIONS = {
    "eq": ("equal{w}", False), "lg": ("not_equal{w}", False), "lt": ("less{s}{w}", False),
    "ge": ("not_less{s}{w}", False), "gt": ("less{s}{w}", True), "le": ("not_less{s}{w}", True),
}  # fmt: skip


def compares(prefix: str, types: str, *sources: str) -> dict[str, str]:
    return {
        f"{prefix}_{relation}_{types}": " ".join([operation, *(sources[::-1] if swaps else sources)])
        for relation, (operation, swaps) in _RELATIONS.items()
    }


def look_up(patterns: dict[str, str], name: str) -> str | None:
    kind = name.rpartition("_")[2]
    parts = {"t": kind, "w": "64" * kind.endswith("64"), "s": "_signed" * kind.startswith("i")}
    for pattern, template in patterns.items():
        if found := re.fullmatch(pattern, name.partition("_")[2]):
            return template.format(found[0], *found.groups(), **parts)
    return None
