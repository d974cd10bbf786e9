"""Lays out the caller's values as the kernel's arguments, and maps their arrays."""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from wavesmith.errors import Error
from wavesmith.machine.launch import Shape
from wavesmith.machine.memory.regions import GlobalMemory, Region
from wavesmith.objfile.image import align_up
from wavesmith.program import Entry

Values = Sequence[Any] | Mapping[Any, Any]


def lay_out(kernel: Entry, values: Values, shape: Shape, memory: GlobalMemory) -> Region:
    described = (kernel.metadata or {}).get(".args") or []
    visible = [one for one in described if not one[".value_kind"].startswith("hidden_")]
    if not isinstance(values, Mapping):
        if len(values) != len(visible):
            raise Error(f"{kernel.name} takes {len(visible)} arguments, not {len(values)}")
        values = {one[".offset"]: value for one, value in zip(visible, values, strict=True)}
    sizes, pieces = {one[".offset"]: one[".size"] for one in described}, {}
    for axis, name in enumerate("xyz"):
        hidden = {f"hidden_block_count_{name}": shape.grid[axis], f"hidden_group_size_{name}": shape.block[axis]}
        values = {one[".offset"]: hidden[one[".value_kind"]] for one in described if one[".value_kind"] in hidden} | {
            **values
        }
    for offset, value in values.items():
        if isinstance(value, np.ndarray):
            value = np.uint64(memory.add(f"the argument at offset {offset}", value.reshape(-1).view(np.uint8)).address)
        if isinstance(value, float) and not isinstance(value, np.generic):
            value = np.float32(value) if sizes[offset] == 4 else np.float64(value)
        if value is None or isinstance(value, int):
            pieces[offset] = ((value or 0) % 2**64).to_bytes(8, "little")[: sizes.get(offset, 8)]
        else:
            pieces[offset] = value.tobytes()
    assert kernel.descriptor
    ends = [kernel.descriptor["kernarg_size"], *(offset + len(piece) for offset, piece in pieces.items())]
    data = np.zeros(align_up(max(*ends, (kernel.metadata or {}).get(".kernarg_segment_size", 0)), 64), np.uint8)
    for offset, piece in pieces.items():
        data[offset : offset + len(piece)] = np.frombuffer(piece, np.uint8)
    return memory.add("the arguments", data)


def dispatch_packet(shape: Shape, arguments: Region, memory: GlobalMemory) -> Region:
    sizes = [min(groups * lanes, 2**32 - 1) for groups, lanes in zip(shape.grid, shape.block, strict=True)]
    packet = struct.pack("<HH3H2x3III8xQ16x", 2, 3, *shape.block, *sizes, shape.scratch, shape.lds, arguments.address)
    return memory.add("the dispatch packet", np.frombuffer(packet, np.uint8))
