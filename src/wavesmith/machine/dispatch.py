"""The sizes of a launch, and what the runtime tells a kernel of them."""

from __future__ import annotations

import operator
import struct
from collections.abc import Sequence
from typing import Any, Final

import numpy as np

from wavesmith.errors import Error, quoted
from wavesmith.isa.descriptor import Descriptor
from wavesmith.isa.memory import largest_lds
from wavesmith.isa.occupancy import LARGEST_WORKGROUP
from wavesmith.machine.launch import Shape, Size, in_clusters
from wavesmith.machine.memory.regions import PRIVATE_APERTURE, SHARED_APERTURE, GlobalMemory, Region
from wavesmith.objfile.image import align_up
from wavesmith.program import Entry

Extent = int | Sequence[int]

_DYNAMIC_STACK: Final = 4096  # bytes for each lane
_MOST_SCRATCH: Final = 256 << 20  # of one workgroup, which is the least that can run at a time
_MOST_LANES: Final = 2**32 - 1  # along one axis, as the dispatch packet counts them
_PACKET: Final = struct.Struct("<HH3H2x3IIIQQ16x")
_KERNEL_DISPATCH: Final = 2
_QUEUE: Final = struct.Struct("<64xII184x")  # before version 5, kernels read the apertures here


def whole_number(value: Any, what: str, least: int) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise Error(f"{what} must be a whole number, not {quoted(str(value))}") from None
    if not least <= number < 2**63:
        raise Error(f"{what} is too large" if number > least else f"{what} must be at least {least}")
    return number


def _extent(given: Any, what: str) -> list[int]:
    is_several = isinstance(given, tuple | list) or (isinstance(given, np.ndarray) and given.ndim)
    sizes = list(given) if is_several else [given]
    if not 1 <= len(sizes) <= 3:
        raise Error(f"{what} takes one to three sizes, not {len(sizes)}")
    return [whole_number(size, f"each size of {what}", 1) for size in sizes]


def _padded(sizes: list[int]) -> Size:
    x, y, z, *_ = [*sizes, 1, 1]
    return x, y, z


def _spelt(size: Sequence[int]) -> str:
    return "x".join(map(str, size))


def shape_of(kernel: Entry, descriptor: Descriptor, grid: Extent, block: Extent, lds: int) -> Shape:
    groups, lanes = _extent(grid, "grid"), _extent(block, "block")
    scratch = descriptor["private_segment_fixed_size"] + _DYNAMIC_STACK * descriptor["uses_dynamic_stack"]
    shape = Shape(
        _padded(groups),
        _padded(lanes),
        descriptor.target.wave,
        descriptor["group_segment_fixed_size"] + whole_number(lds, "lds", 0),
        align_up(scratch, 4),
        max(len(groups), len(lanes)),
    )
    _check_block(kernel, shape)
    if max(map(operator.mul, shape.grid, shape.block)) > _MOST_LANES:
        raise Error(f"a grid of {_spelt(groups)} workgroups has more than {_MOST_LANES:,} lanes along one axis")
    if shape.scratch * shape.waves * shape.wave > _MOST_SCRATCH:
        raise Error(
            f"{kernel.name} asks for {shape.scratch:,} bytes of scratch for each lane, "
            f"and the limit for a workgroup is {_MOST_SCRATCH >> 20} MiB"
        )
    return in_clusters(shape, kernel)


def _check_block(kernel: Entry, shape: Shape) -> None:
    given = f"a block of {_spelt(shape.block)} has {shape.lanes:,} lanes"
    if shape.lanes > LARGEST_WORKGROUP:
        raise Error(f"{given}, and a workgroup can have {LARGEST_WORKGROUP:,}")
    match (kernel.metadata or {}).get(".reqd_workgroup_size"):
        case [int(x), int(y), int(z)] if x * y * z and (x, y, z) != shape.block:
            raise Error(f"{kernel.name} requires a block of {_spelt((x, y, z))}, not {_spelt(shape.block)}")
    if 0 < (most := kernel.stated(".max_flat_workgroup_size") or 0) < shape.lanes:
        raise Error(f"{given}, and the .max_flat_workgroup_size of {kernel.name} is {most:,}")


def check_lds(kernel: Entry, descriptor: Descriptor, shape: Shape) -> None:
    if shape.lds > (most := largest_lds(descriptor.target)):
        own = descriptor["group_segment_fixed_size"]
        raise Error(
            f"{kernel.name} has {own:,} bytes of LDS and the launch adds {shape.lds - own:,}, "
            f"but a workgroup on {descriptor.target.name} can have {most:,}"
        )


def hidden_values(descriptor: Descriptor, shape: Shape, queue: Region) -> dict[str, int]:
    """By `.value_kind`. The others are 0: offsets, remainders, and the services of a runtime that is not there."""
    return {
        **{f"hidden_block_count_{axis}": size for axis, size in zip("xyz", shape.grid, strict=True)},
        **{f"hidden_group_size_{axis}": size for axis, size in zip("xyz", shape.block, strict=True)},
        "hidden_grid_dims": shape.dimensions,
        "hidden_dynamic_lds_size": shape.lds - descriptor["group_segment_fixed_size"],
        "hidden_shared_base": SHARED_APERTURE >> 32,
        "hidden_private_base": PRIVATE_APERTURE >> 32,
        "hidden_queue_ptr": queue.address,
    }


def add_queue(memory: GlobalMemory) -> Region:
    return memory.add("the queue", np.frombuffer(_QUEUE.pack(SHARED_APERTURE >> 32, PRIVATE_APERTURE >> 32), np.uint8))


def add_packet(shape: Shape, descriptor_address: int, arguments: Region, memory: GlobalMemory) -> Region:
    sizes = (*shape.block, *map(operator.mul, shape.grid, shape.block), shape.scratch, shape.lds)
    packet = _PACKET.pack(_KERNEL_DISPATCH, shape.dimensions, *sizes, descriptor_address, arguments.address)
    return memory.add("the dispatch packet", np.frombuffer(packet, np.uint8))
