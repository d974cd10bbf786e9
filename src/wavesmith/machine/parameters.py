"""What a kernel's metadata says of its arguments, and the bytes that a caller's value becomes."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Mapping
from typing import Any, Final, NamedTuple

import numpy as np

from wavesmith.errors import Error, quoted
from wavesmith.program import Entry

POINTER: Final = 8
LONGEST_SEGMENT: Final = 1 << 20
_FLOAT_CODES: Final = {2: "<e", 4: "<f", 8: "<d"}
# As `.type_name` and the older `.value_type` spell them.
_FLOATS: Final = frozenset(["half", "_Float16", "float", "double", "f16", "f32", "f64"])
_BRAIN_FLOATS: Final = frozenset(["__bf16", "bf16"])
_INTEGERS: Final = frozenset(
    [sign + name for sign in ("", "u") for name in ("char", "short", "int", "long")]
    + [f"{sign}{bits}" for sign in "iu" for bits in (8, 16, 32, 64)]
)


class Parameter(NamedTuple):
    offset: int
    size: int | None = None  # None where the metadata does not describe this offset
    kind: str = ""  # its `.value_kind`
    type: str = ""
    name: str = ""
    number: int | None = None  # its index in a list of arguments

    @property
    def is_hidden(self) -> bool:
        return self.kind.startswith("hidden_")

    @property
    def is_pointer(self) -> bool:
        return self.kind == "global_buffer"

    @property
    def is_lds_pointer(self) -> bool:
        return self.kind == "dynamic_shared_pointer"

    @property
    def title(self) -> str:
        if self.number is None:
            return f"the argument at offset {self.offset}"
        return f"argument {self.number}" + f" ({self.name})" * bool(self.name)

    def __str__(self) -> str:
        what = "a pointer" if self.is_pointer else "a size in LDS" if self.is_lds_pointer else f"{self.size} bytes"
        return f"{self.name or self.number}: {what}" + f" ({self.type})" * bool(self.type) + f" at {self.offset}"


def parameters_of(kernel: Entry) -> list[Parameter]:
    if not isinstance((kernel.metadata or {}).get(".args") or [], list):
        raise Error(f"the metadata of {kernel.name} is damaged: its .args is not a list")
    parameters, number = [], 0
    for index, stated in enumerate(kernel.arguments):
        match stated:
            case {".offset": int(offset), ".size": int(size), ".value_kind": str(kind)} if (
                0 <= offset <= offset + size <= LONGEST_SEGMENT
            ):
                one = Parameter(offset, size, kind, _text(stated, ".type_name", ".value_type"), _text(stated, ".name"))
            case _:
                lacks = "a usable .offset, .size or .value_kind"
                raise Error(f"the metadata of {kernel.name} is damaged: entry {index} of its .args lacks {lacks}")
        parameters.append(one if one.is_hidden else one._replace(number=number))
        number += not one.is_hidden
    return parameters


def _text(stated: Mapping[str, Any], *keys: str) -> str:
    return next((value for key in keys if isinstance(value := stated.get(key), str)), "")


def encoded(value: object, parameter: Parameter, is_by_offset: bool) -> bytes:
    """Of all but arrays. Hand-written metadata is often wrong, so by offset, a value that has a size keeps it."""
    if value is None:
        return bytes(parameter.size or POINTER)
    if isinstance(value, np.generic) and not value.dtype.hasobject and not isinstance(value, str):
        data = value.tobytes()
        # Arithmetic on shapes and indices gives 64 bits unasked, so an integer of the wrong size counts by its value.
        if isinstance(value, np.integer) and len(data) != parameter.size and not is_by_offset:
            return _number(int(value), parameter)
    elif isinstance(value, bytes | bytearray | ctypes.Structure):
        data = bytes(value)
    elif isinstance(value, int | float):
        return _number(value, parameter)
    else:
        kinds = "an array, a CPU tensor, a number, a NumPy scalar, bytes or None"
        raise Error(f"{parameter.title} must be {kinds}, not {quoted(type(value).__name__)}")
    if len(data) != parameter.size and not is_by_offset:
        raise Error(f"{parameter.title} has {parameter.size} bytes, and its value has {len(data)}")
    return data


def _number(value: float, parameter: Parameter) -> bytes:
    size, title = parameter.size, parameter.title
    if size is None:
        raise Error(f"{title} has no size in the metadata, so give its number a type, as with np.int32 or --arg i32:1")
    if isinstance(value, float) and (parameter.is_pointer or parameter.type in _INTEGERS):
        raise Error(f"{title} is {'a pointer' if parameter.is_pointer else 'an integer'}, and {value} is a float")
    try:
        if parameter.is_pointer or (isinstance(value, int) and parameter.type not in _FLOATS | _BRAIN_FLOATS):
            # The metadata seldom says whether it has a sign, so either reading may fit.
            return int(value).to_bytes(size, "little", signed=value < 0)
        if parameter.type in _BRAIN_FLOATS and size == 2:
            import ml_dtypes

            return bytes(np.array(float(value), ml_dtypes.bfloat16).tobytes())
        if size not in _FLOAT_CODES:
            raise Error(f"{title} has {size} bytes, which is the size of no float; give a NumPy scalar or bytes")
        return struct.pack(_FLOAT_CODES[size], float(value))
    except OverflowError:
        shown = value if isinstance(value, float) or value.bit_length() <= 128 else "the number"
        raise Error(f"{shown} does not fit the {size} bytes of {title}") from None
