"""What a kernel asks for, what it would have to give up for more waves, and what it asks for in vain."""

from __future__ import annotations

from typing import NamedTuple

from wavesmith.analysis.graph import Block, Graph
from wavesmith.isa import registers, traits
from wavesmith.isa.descriptor import ACCUM_GRANULE, SGPR_GRANULE, Descriptor, extra_sgprs, vgpr_granule
from wavesmith.isa.layouts import layout_of
from wavesmith.isa.occupancy import LARGEST_WORKGROUP, Demand, demand_for, wave_limits
from wavesmith.program import Entry

Ranges = tuple[tuple[int, int], ...]  # the first and the last number of each


class Saving(NamedTuple):
    """One number that has to fall. The fields are public, here and in the next two."""

    resource: str  # vgprs, agprs, accum_offset, sgprs or lds
    fewer: int
    now: int
    at_most: int
    setting: str | None  # the directive or key that states it. None if only the descriptor's rounded count is known


class NextStep(NamedTuple):
    waves: int
    savings: tuple[Saving, ...]  # all are needed


class Unused(NamedTuple):
    """None stands for a file of which the code may use registers that it does not name."""

    vgprs: Ranges | None
    agprs: Ranges | None
    sgprs: Ranges | None
    spare_vgprs: Ranges | None  # only allocated by rounding up
    spare_agprs: Ranges | None
    doubt: str | None  # the reason for a None


class Allocation:
    def __init__(self, entry: Entry, descriptor: Descriptor, used: int) -> None:
        self._entry, self._descriptor, self._used = entry, descriptor, used
        self._settings = entry.settings or {}
        most = entry.most_work_items
        match (entry.metadata or {}).get(".reqd_workgroup_size"):
            case [int(x), int(y), int(z)] if 0 < x * y * z <= LARGEST_WORKGROUP:
                self._sizes = most, most
            case _:
                self._sizes = 1, most
        # LLVM goes by the exact count, which only the metadata keeps.
        self._exact_sgprs = _if_rounds_to(entry.stated(".sgpr_count"), descriptor.sgprs, SGPR_GRANULE)
        self._demand = Demand(
            descriptor.vector_registers, self._exact_sgprs or descriptor.sgprs, descriptor["group_segment_fixed_size"]
        )
        self.limits = wave_limits(descriptor, self._demand, self._sizes)

    def _vector_count(self) -> tuple[int, str | None]:
        """As exact as the file has it. Metadata that does not agree with the descriptor is stale."""
        rounded, granule = self._descriptor.vector_registers, vgpr_granule(self._descriptor.target)
        for count, name in (
            (self._settings.get("next_free_vgpr"), ".amdhsa_next_free_vgpr"),
            (self._entry.stated(".vgpr_count"), ".vgpr_count"),
        ):
            if exact := _if_rounds_to(count, rounded, granule):
                return exact, name
        return rounded, None

    def _reserved_sgprs(self) -> int:
        target, given = self._descriptor.target, self._settings
        return extra_sgprs(target, given.get("reserve_vcc", 1), given.get("reserve_flat_scratch", 1), target.may_replay)

    def next_step(self) -> NextStep | None:
        """None where the hardware or the size of the workgroup is the limit."""
        descriptor, now = self._descriptor, self._demand
        if (wanted := demand_for(descriptor, now, self._sizes, min(self.limits.values()) + 1)) is None:
            return None
        savings = self._vector_savings(wanted.vgprs) if wanted.vgprs < now.vgprs else []
        if wanted.sgprs and now.sgprs and wanted.sgprs < now.sgprs:
            most = wanted.sgprs if self._exact_sgprs else wanted.sgprs - wanted.sgprs % SGPR_GRANULE
            wanted = wanted._replace(sgprs=most)
            savings.append(self._scalar_saving(now.sgprs, most))
        if wanted.lds < now.lds:
            savings.append(_saving("lds", now.lds, wanted.lds, ".amdhsa_group_segment_fixed_size"))
        return NextStep(min(wave_limits(descriptor, wanted, self._sizes).values()), tuple(savings))

    def _vector_savings(self, most: int) -> list[Saving]:
        count, setting = self._vector_count()
        vgprs, agprs = (registers.highest(self._used, file) for file in "va")
        if (offset := self._descriptor.accum_offset) is not None:
            savings = [
                _saving("vgprs", count, most, setting),
                _saving("accum_offset", offset, most, ".amdhsa_accum_offset"),
            ]
        else:  # one count serves two files, and is that of the fuller
            is_for_agprs = agprs > max(vgprs, most)
            savings = [
                _saving("vgprs", min(vgprs, count) if is_for_agprs else count, most, setting),
                _saving("agprs", count if is_for_agprs else min(agprs, count), most, setting),
            ]
        return [one for one in savings if one.fewer > 0]

    def _scalar_saving(self, count: int, most: int) -> Saving:
        if (own := self._settings.get("next_free_sgpr")) is not None:
            reserved = self._reserved_sgprs()
            # Within a granule it is the count in the metadata that decides.
            if (most % SGPR_GRANULE == 0 or self._exact_sgprs == own + reserved) and own + reserved > most:
                return _saving("sgprs", own, most - reserved, ".amdhsa_next_free_sgpr")
        return _saving("sgprs", count, most, ".sgpr_count" if self._exact_sgprs else None)

    def unused(self, graph: Graph, blocks: list[Block], kinds: set[int]) -> Unused:
        """`kinds` are the traits of the instructions in the blocks."""
        hidden, doubt = _hidden(graph, blocks, kinds)
        descriptor, (vgprs, agprs) = self._descriptor, self._vectors_asked_for()

        def ranges(file: str, start: int, end: int) -> Ranges | None:
            if hidden & registers.span(file, 0) and (end or file != "a"):
                return None
            return registers.ranges(registers.span(file, start, max(end - start, 0)) & ~self._used, file)

        return Unused(
            ranges("v", 0, vgprs),
            ranges("a", 0, agprs),
            ranges("s", 0, self._scalars_asked_for()),
            ranges("v", vgprs, descriptor.vgprs),
            ranges("a", agprs, descriptor.agprs or 0),
            doubt,
        )

    def _vectors_asked_for(self) -> tuple[int, int]:
        """VGPRs and AGPRs, without what rounding adds."""
        descriptor, (count, setting) = self._descriptor, self._vector_count()
        vgprs, agprs = (registers.highest(self._used, file) for file in "va")
        offset = descriptor.accum_offset
        if setting is None:
            highest = offset + agprs if offset and agprs else max(vgprs, agprs)
            count = _if_rounds_to(highest, count, vgpr_granule(descriptor.target)) or count
        if offset is None:
            return (vgprs, count) if agprs > vgprs else (count, agprs)
        if count <= offset:
            return count, 0
        return _if_rounds_to(vgprs, offset, ACCUM_GRANULE) or offset, count - offset

    def _scalars_asked_for(self) -> int:
        """The numbered ones. Where every wave gets them all and no count is stated, up to the highest in use."""
        descriptor, highest = self._descriptor, registers.highest(self._used, "s")
        count = self._settings.get("next_free_sgpr")
        if count is None and self._exact_sgprs:
            count = self._exact_sgprs - self._reserved_sgprs()
        elif count is None and descriptor.sgprs:
            count = descriptor.sgprs - self._reserved_sgprs()
            count = _if_rounds_to(highest, count, SGPR_GRANULE) or count
        return min(max(count or 0, highest), layout_of(descriptor.target.processor).sgprs)


def _if_rounds_to(count: int | None, rounded: int | None, granule: int) -> int | None:
    return count if count and rounded and rounded - granule < count <= rounded else None


def _saving(resource: str, now: int, most: int, setting: str | None) -> Saving:
    return Saving(resource, now - most, now, most, setting)


def _hidden(graph: Graph, blocks: list[Block], kinds: set[int]) -> tuple[int, str | None]:
    """The registers that the code may use without naming them, and why."""
    everything = registers.VECTOR | registers.SGPRS
    if any(kind & traits.UNKNOWN for kind in kinds):
        return everything, "some instructions are not known"
    lasts = {block.end - 1 for block in blocks}
    if lasts & graph.unknown_jumps or not lasts.isdisjoint(graph.stray_branches):
        return everything, "a jump or call leads to code that is not known"
    hidden = 0
    for kind in kinds:
        if kind & traits.INDEXED:
            hidden |= registers.VECTOR if kind & (traits.VALU | traits.INDEX_MODE) else registers.SGPRS
    return hidden, "the code indexes registers through M0" if hidden else None
