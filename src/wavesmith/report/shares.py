"""How a report with limited room divides it."""

from __future__ import annotations

from collections.abc import Mapping, Sized
from typing import TypeVar

Key = TypeVar("Key")


def fair_shares(wanted: Mapping[Key, Sized], room: int) -> dict[Key, int]:
    """How many items of each collection fit. All get the same room, and one that needs less leaves more to the rest."""
    shares: dict[Key, int] = {}
    for key in sorted(wanted, key=lambda key: len(wanted[key])):
        shares[key] = min(len(wanted[key]), room // (len(wanted) - len(shares)))
        room -= shares[key]
    return shares
