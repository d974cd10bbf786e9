"""What describes a GPU."""

from __future__ import annotations

from collections.abc import Collection

from wavesmith.isa.data_paths import DataPaths
from wavesmith.isa.features import BURDENS, Feature
from wavesmith.isa.wait_states import WaitStates
from wavesmith.records import Record


class Resources(Record):
    """What the waves on a compute unit share. VGPRs are counted in the default wave size."""

    vgpr_pool: int  # of one SIMD
    vgpr_granule: int  # in which the hardware allocates
    descriptor_granule: int  # in which the descriptor counts
    waves: int  # the most on one SIMD
    lds: int  # bytes
    data_paths: DataPaths
    sgpr_granule: int = 16  # in which the hardware allocates, where a wave does not get them all


class Processor(Record):
    name: str
    machine: int  # its EF_AMDGPU_MACH
    title: str
    family: str  # names its module in `layouts` and its file in `tables`
    opcodes: str  # the processor under whose name that file lists its rows
    wave_sizes: tuple[int, ...]  # the default comes first
    features: frozenset[Feature]
    resources: Resources
    aliases: tuple[tuple[str, int], ...] = ()  # other names that it goes by, with their machines
    members: tuple[Processor, ...] = ()  # of a generic target: the GPUs that its code must suit
    wait_states: WaitStates | None = None  # with Feature.SOFTWARE_WAIT_STATES

    @property
    def elf_machines(self) -> dict[str, int]:
        return {self.name: self.machine, **dict(self.aliases)}

    @property
    def label(self) -> str:
        return self.name + " (partial)" * (Feature.CONVERSIONS_ONLY in self.features)

    def like(
        self,
        name: str,
        machine: int,
        title: str,
        plus: Collection[Feature] = (),
        minus: Collection[Feature] = (),
        resources: Resources | None = None,
        *,
        own_opcodes: bool = False,
        wait_states: WaitStates | None = None,
    ) -> Processor:
        """Another GPU of its family."""
        features, opcodes = self.features.union(plus).difference(minus), name if own_opcodes else self.opcodes
        return Processor(
            name, machine, title, self.family, opcodes, self.wave_sizes, features, resources or self.resources
        )._replace(wait_states=wait_states or self.wait_states)

    def __hash__(self) -> int:
        return hash(self.name)


def generic(name: str, machine: int, *members: Processor, own_opcodes: bool = False) -> Processor:
    """It can do what all its members can, and must take the care that any of them needs.

    The first member lends its opcodes, and its version to the predefined symbols. Wait states are left to
    the members.
    """
    features = [member.features for member in members]
    shared = frozenset.intersection(*features) | frozenset.union(*features) & BURDENS
    poorest = min((member.resources for member in members), key=lambda one: (one.vgpr_pool, one.lds))
    first = members[0]._replace(features=shared).like(name, machine, "generic", own_opcodes=own_opcodes)
    return first._replace(resources=poorest, members=members, wait_states=None)
