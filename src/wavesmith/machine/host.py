"""Makes the caller's arrays and tensors regions of global memory, without a copy."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator, Sequence
from math import prod
from types import SimpleNamespace
from typing import Any, Final, NamedTuple

import numpy as np

from wavesmith.errors import Error
from wavesmith.machine.memory.regions import GlobalMemory

_HOST_DEVICES: Final = (1, 3, 11)  # DLPack's CPU, and the pinned memory of CUDA and of ROCm
_READ_ONLY: Final = 1
_MOST_NAMED: Final = 3


class Buffer(NamedTuple):
    """By its addresses in this process."""

    title: str
    first: int  # of the first element, which in a reversed array is not the lowest
    start: int
    end: int
    is_writable: bool
    owner: object  # keeps the memory alive


def buffer_of(value: Any, title: str) -> Buffer | None:
    """None for what is no array."""
    if isinstance(value, np.ndarray):
        if value.dtype.hasobject:
            raise Error(f"{title} holds Python objects, which a kernel cannot use")
        first = value.ctypes.data
        return Buffer(
            title, first, *_bounds(first, value.shape, value.strides, value.itemsize), value.flags.writeable, value
        )
    if isinstance(value, np.generic):  # a scalar is passed by value, though NumPy 2.6's offer DLPack
        return None
    return _tensor(value, title) if hasattr(value, "__dlpack__") else None


def _bounds(first: int, shape: Sequence[int], strides: Sequence[int], item: int) -> tuple[int, int]:
    if 0 in shape:
        return first, first
    reaches = [(count - 1) * stride for count, stride in zip(shape, strides, strict=True)]
    return first + sum(min(one, 0) for one in reaches), first + sum(max(one, 0) for one in reaches) + item


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_size_t), ("device", ctypes.c_int32 * 2), ("rank", ctypes.c_int32),
        ("code", ctypes.c_uint8), ("bits", ctypes.c_uint8), ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)), ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("offset", ctypes.c_uint64),
    )  # fmt: skip


class _VersionedTensor(ctypes.Structure):
    _fields_ = (
        ("version", ctypes.c_uint32 * 2), ("context", ctypes.c_void_p), ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64), ("tensor", _Tensor),
    )  # fmt: skip


_capsule_name: Final = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_address: Final = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _tensor(value: Any, title: str) -> Buffer:
    """`np.from_dlpack` refuses bf16 and fp8. A capsule that is only read frees its tensor when it is dropped."""
    try:
        if value.__dlpack_device__()[0] not in _HOST_DEVICES:
            raise Error(f"{title} is a tensor on a GPU or another device; move it to the CPU, as with .cpu()")
        try:
            capsule = value.__dlpack__(max_version=(1, 0))
        except TypeError:  # it predates DLPack 1.0
            capsule = value.__dlpack__()
        name = _capsule_name(capsule)
    except (AttributeError, BufferError, RuntimeError, TypeError, ValueError) as error:
        raise Error(f"{title} cannot be shared through DLPack: {error}") from None
    address = _capsule_address(capsule, name)
    if name == b"dltensor":
        tensor, flags = _Tensor.from_address(address), 0
    elif name == b"dltensor_versioned" and (versioned := _VersionedTensor.from_address(address)).version[0] == 1:
        tensor, flags = versioned.tensor, versioned.flags
    else:
        raise Error(f"{title} cannot be shared through DLPack: its version is not known")
    first, shape, bits = tensor.data + tensor.offset, tensor.shape[: tensor.rank], tensor.bits * tensor.lanes
    strides = tensor.strides[: tensor.rank] if tensor.strides else [prod(shape[at + 1 :]) for at in range(len(shape))]
    # In bits, since the elements of fp4 and fp6 are packed.
    start, end = _bounds(8 * first, shape, [bits * one for one in strides], bits)
    return Buffer(title, first, start // 8, -(-end // 8), not flags & _READ_ONLY, (value, capsule))


def map_buffers(buffers: Sequence[Buffer], memory: GlobalMemory) -> list[int]:
    """Gives the pointer for each. Those that overlap share a region, so that a write through one shows in the other."""
    pointers = [0] * len(buffers)
    # In the order of the arguments, so that no address depends on where this process has put its arrays.
    for group in sorted(map(sorted, _overlapping(buffers))):
        members = [buffers[index] for index in group]
        start, end = min(one.start for one in members), max(one.end for one in members)
        writable = [range(one.start - start, one.end - start) for one in members if one.is_writable]
        interface = {"version": 3, "typestr": "|u1", "shape": (end - start,), "data": (start, not writable)}
        view = SimpleNamespace(__array_interface__=interface, owners=members)
        names = [one.title for one in members[:_MOST_NAMED]] + ["more"] * (len(members) > _MOST_NAMED)
        name = names[0] if len(names) == 1 else f"the memory of {' and '.join(names)}"
        region = memory.add(name, np.asarray(view) if end > start else np.zeros(0, np.uint8), is_array=True)
        if 0 < len(writable) < len(members):
            region.allow_writes_only_in(writable)
        for index in group:
            pointers[index] = region.address + buffers[index].first - start
    return pointers


def _overlapping(buffers: Sequence[Buffer]) -> Iterator[list[int]]:
    yield from ([index] for index, one in enumerate(buffers) if one.start == one.end)
    group: list[int] = []
    reach = 0
    for start, end, index in sorted((one.start, one.end, at) for at, one in enumerate(buffers) if one.start < one.end):
        if group and start >= reach:
            yield group
            group = []
        group.append(index)
        reach = max(reach, end)
    if group:
        yield group
