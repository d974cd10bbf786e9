"""Loads, stores and atomics."""

from __future__ import annotations

import re

from tools.isa_tables.operations.patterns import look_up


def operation_of(name: str) -> str | None:
    return look_up({r"(load|store)_(dword(x\d+)?|b\d\d+)": "{1}"}, name) if re.match("s_|global_", name) else None
