"""What a launch tells its observers. They judge and count, and never change what is computed."""

from __future__ import annotations

from wavesmith.machine.barriers import BarrierObserver
from wavesmith.machine.batch import Batch
from wavesmith.machine.waves import MemoryObserver, Waves

Run = tuple[int, int, int]  # the instructions from one position up to another, and the banks that they ran under


class Observer(BarrierObserver, MemoryObserver):
    def started(self, batch: Batch) -> None:
        """Its registers hold what the kernel starts with."""

    def before(self, waves: Waves) -> None:
        """They are about to run the instruction at their position."""

    def after(self, waves: Waves) -> None:
        """They have run it."""

    def ran(self, waves: Waves, runs: list[Run]) -> None:
        """All that they have run since they last came together. It costs far less than `before` and `after`."""

    def finished(self, batch: Batch) -> None:
        """All its waves have ended, or the launch has stopped."""

    def ended(self) -> None:
        """Every batch has finished."""
