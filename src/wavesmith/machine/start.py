"""Fills the registers that a wave starts with."""

from __future__ import annotations

from typing import Final

import numpy as np
from numpy.typing import ArrayLike

from wavesmith.isa import registers
from wavesmith.isa.descriptor import Descriptor
from wavesmith.isa.entry import CLUSTER_FIELDS, Meaning, Preset, presets
from wavesmith.machine.batch import FIRST_VECTOR, Batch
from wavesmith.machine.launch import Shape
from wavesmith.machine.memory import scratch
from wavesmith.machine.memory.regions import PRIVATE_APERTURE, SHARED_APERTURE, Offsets
from wavesmith.semantics.arithmetic import ONES
from wavesmith.semantics.sources import APERTURES

EXEC_LO: Final = registers.lowest(registers.EXEC)
_SCRATCH_BASE: Final = registers.lowest(registers.named("flat_scratch_base_lo"))
# The settings of the descriptor that go to MODE, with their places there.
_MODE: Final = {
    "float_round_mode_32": 0, "float_round_mode_16_64": 2, "float_denorm_mode_32": 4, "float_denorm_mode_16_64": 6,
    "dx10_clamp": 8, "ieee_mode": 9, "fp16_overflow": 23,
}  # fmt: skip
_APERTURES: Final = {
    "src_shared_base": SHARED_APERTURE,
    "src_shared_limit": SHARED_APERTURE + ONES,
    "src_private_base": PRIVATE_APERTURE,
    "src_private_limit": PRIVATE_APERTURE + ONES,
}


def start(batch: Batch) -> None:
    launch, shape = batch.launch, batch.launch.shape
    items = np.arange(batch.size)[:, None] % shape.waves * shape.wave + np.arange(shape.wave)
    exists = np.packbits(items < shape.lanes, axis=1, bitorder="little").view(np.uint32)
    batch.scalars[EXEC_LO : EXEC_LO + exists.shape[1]] = exists.T[:, :, None]
    batch.modes[:] = _mode_of(launch.descriptor)
    for name, address in _APERTURES.items():
        batch.scalars[APERTURES[name]], batch.scalars[APERTURES[name] + 1] = address & ONES, address >> 32
    bases = scratch.flat_bases(batch)
    batch.scalars[_SCRATCH_BASE : _SCRATCH_BASE + 2] = bases & ONES, bases >> 32
    values = _values(batch, np.where(items < shape.lanes, items, 0))
    for preset in presets(launch.descriptor):
        _put(batch, preset, values.get(preset.meaning, [0]))


def _mode_of(descriptor: Descriptor) -> int:
    return sum(descriptor[name] << place for name, place in _MODE.items())


def _values(batch: Batch, items: np.typing.NDArray[np.int64]) -> dict[Meaning, list[ArrayLike]]:
    """The words of each. What is left out is 0."""
    launch, shape = batch.launch, batch.launch.shape
    group, wave = batch.workgroups.start + batch.group_of[:, None], np.arange(batch.size)[:, None] % shape.waves
    first = 4 * launch.descriptor["user_sgpr_kernarg_preload_offset"]

    def pointer(address: int) -> list[ArrayLike]:
        return [address & ONES, address >> 32]

    return {
        Meaning.DISPATCH_POINTER: pointer(launch.packet.address),
        Meaning.QUEUE_POINTER: pointer(launch.queue.address),
        Meaning.KERNARG_POINTER: pointer(launch.arguments.address),
        Meaning.PRIVATE_SEGMENT_BUFFER: [*scratch.resource(launch.target, shape.wave)],
        Meaning.FLAT_SCRATCH_INIT: pointer(scratch.WINDOW),
        Meaning.SCRATCH_WAVE_OFFSET: [scratch.wave_offsets(batch, np.arange(batch.size))],
        Meaning.PRIVATE_SEGMENT_SIZE: [shape.scratch],
        Meaning.PRELOADED_ARGUMENTS: list(launch.arguments.data[first:].view(np.uint32)),
        **_workgroup_ids(shape, group),
        Meaning.WORKGROUP_INFO: [shape.waves | (wave == 0).astype(np.int64) << 31],
        Meaning.WAVE_ID: [wave],
        Meaning.HAS_GRID_YZ: [1],
        Meaning.WORKITEM_ID_X: [items % shape.block[0]],
        Meaning.WORKITEM_ID_Y: [items // shape.block[0] % shape.block[1]],
        Meaning.WORKITEM_ID_Z: [items // (shape.block[0] * shape.block[1])],
    }


def _workgroup_ids(shape: Shape, group: Offsets) -> dict[Meaning, list[ArrayLike]]:
    ids, within = shape.place(group)
    meanings = (Meaning.WORKGROUP_ID_X, Meaning.WORKGROUP_ID_Y, Meaning.WORKGROUP_ID_Z, *CLUSTER_FIELDS)
    values: list[ArrayLike] = [*ids, *within, *(max(size - 1, 0) for size in (*shape.cluster, shape.cluster_size))]
    return {meaning: [value] for meaning, value in zip(meanings, values, strict=True)}


def _put(batch: Batch, preset: Preset, words: list[ArrayLike]) -> None:
    for bit, word in zip(registers.members(preset.registers), words, strict=False):
        row = batch.vectors[bit - FIRST_VECTOR] if bit >= FIRST_VECTOR else batch.scalars[bit]
        row |= np.asarray(word).astype(np.uint32) << np.uint32(preset.low)
