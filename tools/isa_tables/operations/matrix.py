"""Matrix instructions."""

from __future__ import annotations

from tools.isa_tables.operations.patterns import look_up


def operation_of(name: str) -> str | None:
    return look_up({}, name)
