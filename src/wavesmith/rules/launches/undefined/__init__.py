"""Tracks each bit that nothing wrote, until it reaches global memory, an address or a branch."""

from __future__ import annotations

from wavesmith.isa import registers, traits
from wavesmith.isa.features import Feature
from wavesmith.machine.batch import Batch
from wavesmith.machine.events import Observer
from wavesmith.machine.launch import Launch
from wavesmith.machine.memory.access import Transfer
from wavesmith.machine.steps.wave_state import INDEX_MODE, VSKIP
from wavesmith.machine.waves import Waves
from wavesmith.rules.launches.undefined import transfers
from wavesmith.rules.launches.undefined.followers import follow_in_index_mode, follower_of
from wavesmith.rules.launches.undefined.memory_shadow import MemoryShadow
from wavesmith.rules.launches.undefined.register_shadow import RegisterShadow


class UndefinedValues(Observer):
    def __init__(self, launch: Launch) -> None:
        self._registers: dict[Batch, RegisterShadow] = {}
        self._memory: dict[Batch, MemoryShadow] = {}
        self._loaded: list[transfers.Write] = []
        self._steering = INDEX_MODE | VSKIP if launch.target.has(Feature.INDEX_MODE) else 0

    def started(self, batch: Batch) -> None:
        self._registers[batch], self._memory[batch] = RegisterShadow(batch), MemoryShadow(batch)

    def before(self, waves: Waves) -> None:
        if not waves.instruction.reads & registers.LDS_DIRECT:
            self._follow(waves)

    def fetched(self, waves: Waves) -> None:
        self.after(waves)
        self._follow(waves)

    def _follow(self, waves: Waves) -> None:
        shadow, instruction = self._registers[waves.batch], waves.instruction
        if steering := waves.mode & self._steering:
            if steering & VSKIP and instruction.traits & (traits.VALU | traits.DS):
                return
            if instruction.traits & traits.VALU:
                follow_in_index_mode(shadow, waves)
                return
        touches, follow = follower_of(instruction)
        if touches & shadow.suspects:
            follow(shadow, waves)

    def transferred(self, waves: Waves, transfer: Transfer) -> None:
        self._loaded += transfers.follow(self._registers[waves.batch], self._memory[waves.batch], waves, transfer)

    def after(self, waves: Waves) -> None:
        while self._loaded:
            self._registers[waves.batch].write(waves, *self._loaded.pop())

    def finished(self, batch: Batch) -> None:
        del self._registers[batch], self._memory[batch]
