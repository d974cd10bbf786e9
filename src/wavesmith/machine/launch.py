"""All that the waves of one launch share."""

from __future__ import annotations

from math import prod
from typing import NamedTuple, TypeVar

from wavesmith.errors import Error
from wavesmith.isa.descriptor import Descriptor
from wavesmith.machine.faults import Faults
from wavesmith.machine.memory.regions import GlobalMemory, Offsets, Region
from wavesmith.program import Entry, Program

Size = tuple[int, int, int]
_LARGEST_CLUSTER = 16
_Number = TypeVar("_Number", int, Offsets)


class Shape(NamedTuple):
    grid: Size  # in workgroups
    block: Size  # in lanes
    wave: int
    lds: int  # bytes for each workgroup
    scratch: int  # and for each lane
    dimensions: int  # that the caller gave
    cluster: Size = (0, 0, 0)  # in workgroups, where the launch has clusters

    @property
    def cluster_size(self) -> int:
        return prod(self.cluster)

    @property
    def workgroups(self) -> int:
        return prod(self.grid)

    @property
    def lanes(self) -> int:
        return prod(self.block)

    @property
    def waves(self) -> int:
        """Of one workgroup."""
        return -(-self.lanes // self.wave)

    def workgroup_id(self, number: int) -> Size:
        """Workgroups are numbered cluster by cluster."""
        x, y, z = (
            cluster * (size or 1) + within
            for cluster, within, size in zip(*self.place(number), self.cluster, strict=True)
        )
        return x, y, z

    def place(self, number: _Number) -> tuple[list[_Number], list[_Number]]:
        """The id of a workgroup's cluster, and its own within that. Without clusters, each is like one of its own."""
        sizes = [size or 1 for size in self.cluster]
        clusters = [whole // size for whole, size in zip(self.grid, sizes, strict=True)]
        return _coordinates(number // prod(sizes), clusters), _coordinates(number % prod(sizes), sizes)


def _coordinates(number: _Number, sizes: list[int]) -> list[_Number]:
    width, height, _ = sizes
    return [number % width, number // width % height, number // (width * height)]


def in_clusters(shape: Shape, kernel: Entry) -> Shape:
    """With the clusters that the kernel's metadata asks for."""
    match (kernel.metadata or {}).get(".cluster_dims", [0, 0, 0]):
        case [0, 0, 0]:
            return shape
        case [int(x), int(y), int(z)] if min(x, y, z) > 0 and x * y * z <= _LARGEST_CLUSTER:
            if any(whole % size for whole, size in zip(shape.grid, (x, y, z), strict=True)):
                raise Error(f"the grid {shape.grid} is no whole number of the kernel's clusters of {(x, y, z)}")
            return shape._replace(cluster=(x, y, z))
    raise Error(f".cluster_dims must be three sizes, which give a cluster at most {_LARGEST_CLUSTER} workgroups")


class Launch:
    def __init__(
        self,
        program: Program,
        kernel: Entry,
        descriptor: Descriptor,
        shape: Shape,
        memory: GlobalMemory,
        code_base: int,
        arguments: Region,
        packet: Region,
        queue: Region,
    ) -> None:
        self.program, self.kernel, self.descriptor, self.target = program, kernel, descriptor, descriptor.target
        self.shape, self.memory, self.arguments, self.packet, self.queue = shape, memory, arguments, packet, queue
        self.code_base = code_base  # what is added to an address of the program, to give its place in memory
        self.faults = Faults()
        self.approximate: set[str] = set()
        self.instructions = 0
        self.dropped_stores = 0  # the lanes of stores and atomics that a buffer's range check has cut short
        self.changes = 0  # counts the writes to memory, after which a wave that polls may see something new

    def place_of(self, position: int) -> str:
        origin = self.program.origin(position)
        return (
            f"{origin.file}:{origin.line}" if origin else f"{self.program.file}:{self.program.addresses[position]:#x}"
        )
