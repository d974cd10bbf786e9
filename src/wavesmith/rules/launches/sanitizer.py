"""The observers that judge a launch."""

from __future__ import annotations

from wavesmith.machine.events import Observer
from wavesmith.machine.launch import Launch
from wavesmith.rules.launches.races import Races
from wavesmith.rules.launches.taken import TakenPaths
from wavesmith.rules.launches.undefined import UndefinedValues


def observers_for(launch: Launch) -> list[Observer]:
    return [Races(launch), UndefinedValues(launch), TakenPaths(launch)]
