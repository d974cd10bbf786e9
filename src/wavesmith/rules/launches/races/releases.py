"""What flags and atomics pass from wave to wave.

A counter that every workgroup adds to would give each a copy of all that the earlier ones know. So a release only
points to those before it, and they are gathered as far as a question needs.
"""

from __future__ import annotations

from collections import deque

import numpy as np

from wavesmith.rules.launches.races.stamps import Stamps


class Release:
    """`known` is as in `Order`, for the party whose first wave is `party`. Without it, this only joins others."""

    __slots__ = ("earlier", "known", "own", "party")

    def __init__(
        self,
        earlier: tuple[Release | None, ...],
        party: int = 0,
        known: Stamps | None = None,
        own: tuple[int, int] | None = None,
    ) -> None:
        self.earlier, self.party, self.known = [one for one in earlier if one], party, known
        self.own = own  # the wave and time of the access to the flag itself


def joined(first: Release | None, second: Release | None) -> Release | None:
    if first is None or second is None or first is second or second in first.earlier:
        return first or second
    return Release((first, second))


class Horizon:
    """All that lies before one release. The nearest is gathered first."""

    def __init__(self, release: Release, party_size: int) -> None:
        self._party_size, self._pending, self._seen = party_size, deque([release]), {release}
        self._known: dict[int, Stamps] = {}
        self._own: set[tuple[int, int] | None] = set()

    def covers(self, wave: int, queue: int, time: int) -> bool:
        member = wave % self._party_size
        while (wave, time) not in self._own:
            if (known := self._known.get(wave - member)) is not None and time <= known[member, queue]:
                break
            if not self._pending:
                return False
            self._gather(self._pending.popleft())
        return True

    def _gather(self, release: Release) -> None:
        self._own.add(release.own)
        if release.known is not None:
            self._known[release.party] = np.maximum(self._known.get(release.party, 0), release.known)
        fresh = [one for one in release.earlier if one not in self._seen]
        self._seen.update(fresh)
        self._pending.extend(fresh)
