"""Operations on floats, scalar and vector, and dot products."""

from __future__ import annotations

from tools.isa_tables.operations.patterns import look_up


def operation_of(name: str) -> str | None:
    return look_up({r"(add|mul)_f32": "{1}:f32 src0:f32 src1:f32"}, name)
