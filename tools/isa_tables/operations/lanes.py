"""Operations that move values between lanes, or between registers that M0 picks."""

from __future__ import annotations

from tools.isa_tables.operations.patterns import look_up


def operation_of(name: str) -> str | None:
    return look_up({r"readfirstlane_b32": "read_first_lane"}, name)
