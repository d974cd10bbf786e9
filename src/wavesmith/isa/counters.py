"""Which operations each wait counter counts, and in what order they finish."""

from __future__ import annotations

from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from wavesmith.isa import traits
from wavesmith.isa.features import Feature
from wavesmith.isa.targets import Processor


class Guards(Enum):
    """What must be left alone while an operation is in flight."""

    RESULTS = auto()
    SOURCES = auto()  # against being overwritten
    FLAT_RESULTS = auto()  # if the address lies in LDS


class Queue(NamedTuple):
    """Operations that share a counter and, if `ordered`, finish in the order of their issue.

    A counter may serve several queues. The others only add to it, so a count of N still leaves at most N of this one.
    """

    noun: str
    counter: str
    traits: int  # an operation has one of these
    without: int = 0  # and none of these
    ordered: bool = True
    guards: Guards = Guards.RESULTS
    feature: Feature = Feature.JOINT_COUNTERS


QUEUES = (
    Queue("load", "vmcnt", traits.VMEM),
    Queue("LDS read", "lgkmcnt", traits.DS, without=traits.GDS),
    Queue("GDS operation", "lgkmcnt", traits.GDS),
    Queue("scalar load", "lgkmcnt", traits.SMEM | traits.MESSAGE, ordered=False),
    Queue("flat load", "lgkmcnt", traits.FLAT, ordered=False, guards=Guards.FLAT_RESULTS),
    Queue("GDS operation", "expcnt", traits.GDS, guards=Guards.SOURCES),
)


@cache
def queues_of(processor: Processor) -> tuple[Queue, ...]:
    return tuple(queue for queue in QUEUES if queue.feature in processor.features)
