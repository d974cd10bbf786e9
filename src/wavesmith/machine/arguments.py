"""Matches the caller's values with a kernel's arguments, and lays them out in memory."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Final, NamedTuple

import numpy as np

from wavesmith.errors import Error, quoted, suggestion
from wavesmith.isa.descriptor import Descriptor
from wavesmith.machine.dispatch import whole_number
from wavesmith.machine.host import buffer_of, map_buffers
from wavesmith.machine.memory.regions import GlobalMemory, Region
from wavesmith.machine.parameters import LONGEST_SEGMENT, POINTER, Parameter, encoded, parameters_of
from wavesmith.objfile.image import align_up
from wavesmith.program import Entry

Values = Sequence[Any] | Mapping[Any, Any]

_WIDEST_LOAD: Final = 64  # compilers round a load of the last arguments up, past the end of the segment
_LDS_ALIGNMENT: Final = 16


class Given(NamedTuple):
    parameter: Parameter
    value: Any
    is_by_offset: bool = False


def bind(kernel: Entry, values: Values) -> list[Given]:
    """In the order of `values`."""
    parameters = parameters_of(kernel)
    visible = [one for one in parameters if not one.is_hidden]
    if isinstance(values, Mapping):
        by_offset = {one.offset: one for one in parameters}
        return [
            Given(_named(kernel, key, visible), value)
            if isinstance(key, str)
            else Given(by_offset.get(offset := _offset(key), Parameter(offset)), value, True)
            for key, value in values.items()
        ]
    if not isinstance(values, Sequence) or isinstance(values, str | bytes):
        raise Error(f"the arguments must be a list or a dict, not {quoted(type(values).__name__)}")
    if values and not parameters:
        raise Error(
            f"no metadata lists arguments for {kernel.name}, and {len(values)} came; "
            "give each by its byte offset, as with {0: x} or --arg 0=x.npy"
        )
    if len(values) != len(visible):
        count = f"{len(visible)} argument{'s' * (len(visible) != 1)}"
        raise Error(f"{kernel.name} takes {count}, not {len(values)}{_listed(visible)}")
    return list(map(Given, visible, values))


def _listed(parameters: list[Parameter]) -> str:
    return ". They are " + "; ".join(map(str, parameters)) if parameters else ""


def _offset(key: object) -> int:
    if (offset := whole_number(key, "the offset of an argument", 0)) > LONGEST_SEGMENT:
        raise Error(f"an argument is at offset {offset:,}, and the limit is {LONGEST_SEGMENT:,}")
    return offset


def _named(kernel: Entry, name: str, visible: list[Parameter]) -> Parameter:
    found = [one for one in visible if name and one.name == name]
    if len(found) > 1:
        raise Error(f"{len(found)} arguments of {kernel.name} are named {quoted(name)}, so give them by offset")
    if not found:
        hint = suggestion(name, [one.name for one in visible], 0.6)
        raise Error(f"{kernel.name} has no argument named {quoted(name)}{hint or _listed(visible)}")
    return found[0]


def with_lds_pointers(given: list[Given], fixed: int, size: int) -> tuple[list[Given], int]:
    """As in OpenCL, the value of a `__local` pointer is the size of its buffer. This gives the new size of LDS too.

    `None` points at what the launch adds to the `fixed` bytes of the descriptor.
    """
    result = []
    for one in given:
        if one.parameter.is_lds_pointer and one.value is None:
            one = one._replace(value=fixed)
        elif one.parameter.is_lds_pointer:
            start = align_up(size, _LDS_ALIGNMENT)
            size = start + whole_number(one.value, f"{one.parameter.title}, which is a size in LDS,", 0)
            one = one._replace(value=start)
        result.append(one)
    return result, size


def lay_out(
    kernel: Entry, descriptor: Descriptor, given: list[Given], hidden: Mapping[str, int], memory: GlobalMemory
) -> Region:
    """What nothing gives is 0, and a value that is given by offset overrules a hidden argument."""
    parameters = parameters_of(kernel)
    supplied = [
        (one, (hidden[one.kind] % 2**64).to_bytes(8, "little")[: one.size]) for one in parameters if one.kind in hidden
    ]
    own = sorted(_pieces(given, memory), key=lambda piece: piece[0].offset)
    for (first, data), (second, _) in pairwise(piece for piece in own if piece[1]):
        if first == second:
            raise Error(f"{first.title} is given twice")
        if first.offset + len(data) > second.offset:
            raise Error(f"the {len(data)} bytes of {first.title} run into {second.title}")
    size = max(
        descriptor["kernarg_size"],
        kernel.stated(".kernarg_segment_size") or 0,
        *(one.offset + (one.size or 0) for one in parameters),
        *(one.offset + len(data) for one, data in [*supplied, *own]),
    )
    if size > LONGEST_SEGMENT:
        raise Error(f"the arguments of {kernel.name} take {size:,} bytes, and the limit is {LONGEST_SEGMENT:,}")
    segment = bytearray(align_up(size, _WIDEST_LOAD))
    for one, data in [*supplied, *own]:
        segment[one.offset : one.offset + len(data)] = data
    return memory.add("the segment of arguments", np.frombuffer(bytes(segment), np.uint8))


def _pieces(given: list[Given], memory: GlobalMemory) -> list[tuple[Parameter, bytes]]:
    pieces, pointers, buffers = [], [], []
    for parameter, value, is_by_offset in sorted(given, key=lambda one: one.parameter.offset):
        if (buffer := buffer_of(value, parameter.title)) is None:
            pieces.append((parameter, encoded(value, parameter, is_by_offset)))
        elif parameter.size == POINTER or is_by_offset:
            pointers.append(parameter)
            buffers.append(buffer)
        else:
            raise Error(f"{parameter.title} takes a value of {parameter.size} bytes, and an array would be a pointer")
    addresses = [address.to_bytes(POINTER, "little") for address in map_buffers(buffers, memory)]
    return [*pieces, *zip(pointers, addresses, strict=True)]
