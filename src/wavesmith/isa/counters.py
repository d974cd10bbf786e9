"""Which operations each wait counter counts, and in what order they finish."""

from enum import IntEnum, auto
from functools import cache

from wavesmith.isa import traits
from wavesmith.isa.features import Feature
from wavesmith.isa.processors import Processor
from wavesmith.records import Record


class Guards(IntEnum):
    """What must be left alone while an operation is in flight."""

    RESULTS = auto()
    FLAT_RESULTS = auto()  # if the address lies in LDS
    LDS_SOURCE = auto()  # the part of LDS that it copies to memory
    SOURCES = auto()  # its VGPRs and EXEC, against being overwritten
    # The next two end early if the operation is known to be complete, which the one after them keeps track of.
    UNREAD_SOURCES = auto()  # its VGPRs
    REPLAY_SOURCES = auto()  # all that it reads
    COMPLETION = auto()
    ALU_OPERANDS = auto()  # its results against any use, and its sources against being overwritten


class Queue(Record):
    """Operations that share a counter and, if `ordered`, finish in the order of their issue.

    A counter may serve several queues. The others only add to it, so a count of N still leaves at most N of this one.
    """

    noun: str
    counter: str
    traits: int  # an operation has one of these
    also: int = -1  # and one of these
    without: int = 0  # and none of these
    ordered: bool = True
    guards: Guards = Guards.RESULTS
    passive: int = 0  # an operation with one of these traits takes its turn on the counter, and guards nothing
    drained_by: int = 0  # the hardware empties the queue before an instruction with one of these traits

    def counts(self, kind: int) -> bool:
        return bool(kind & self.passive or (kind & self.traits and kind & self.also)) and not kind & self.without

    def admits(self, kind: int) -> bool:
        """Whether it is one of the queue's own operations, and not only counted among them."""
        return self.counts(kind) and not kind & self.passive


_RETURNS_DATA = traits.LOAD | traits.RETURNS
_FILTERED = traits.SAMPLE | traits.RAY
_LDS = Queue("LDS read", "lgkmcnt", traits.DS, without=traits.GDS | traits.ASYNC)
_SCALAR = Queue("scalar load", "lgkmcnt", traits.SMEM | traits.MESSAGE, ordered=False)
_FLAT = Queue("flat load", "lgkmcnt", traits.FLAT, ordered=False, guards=Guards.FLAT_RESULTS)
# From gfx11 on, the manuals keep the LDS part of a flat instruction in order with LDS instructions.
_LDS_AMONG_FLAT = _LDS._replace(passive=traits.FLAT)
_FLAT_AMONG_LDS = _FLAT._replace(ordered=True, passive=traits.DS, without=_LDS.without)
_GDS = Queue("GDS operation", "lgkmcnt", traits.GDS)
_GDS_SOURCES = _GDS._replace(counter="expcnt", guards=Guards.SOURCES)
_EXPORT = Queue("export", "expcnt", traits.EXPORT, guards=Guards.SOURCES)
_SPLIT = (
    # An invalidation counts as a load, and a write-back as a store.
    Queue(
        "load", "loadcnt", traits.VMEM, _RETURNS_DATA | traits.CACHE_CONTROL, _FILTERED | traits.ASYNC | traits.STORE
    ),
    Queue("sample", "samplecnt", traits.SAMPLE),
    Queue("ray query", "bvhcnt", traits.RAY),
    _LDS_AMONG_FLAT._replace(counter="dscnt"),
    _SCALAR._replace(counter="kmcnt", without=traits.BARRIER),
    _FLAT_AMONG_LDS._replace(counter="dscnt"),
    # These two give an SCC. That of a signal has come once the barrier is complete.
    Queue("barrier signal", "kmcnt", traits.BARRIER, traits.MESSAGE, ordered=False, drained_by=traits.BARRIER_WAIT),
    Queue("barrier exit", "kmcnt", traits.BARRIER_LEAVE, ordered=False),
)
_ASYNC_LOAD = Queue("asynchronous load", "asynccnt", traits.ASYNC, traits.LOAD, passive=traits.ASYNC_BARRIER)
_ASYNC_STORE = Queue("asynchronous store", "asynccnt", traits.ASYNC, traits.STORE, guards=Guards.LDS_SOURCE)
_TENSOR = Queue("tensor load", "tensorcnt", traits.TENSOR)
_ASYNC = (_ASYNC_LOAD, _ASYNC_STORE, _TENSOR, _TENSOR._replace(noun="tensor store", guards=Guards.LDS_SOURCE))
_STORE = Queue("store", "storecnt", traits.VMEM, traits.STORE | traits.ATOMIC, traits.RETURNS | traits.ASYNC)
_COMPLETIONS = tuple(
    queue._replace(guards=Guards.COMPLETION) for queue in (*_SPLIT[:5], _STORE, _ASYNC_LOAD, _ASYNC_STORE)
)

_ENDS_TRANSLATION = traits.JUMP | traits.BRANCH | traits.CALL | traits.INDIRECT | traits.TRAP | traits.SET_BANKS
_ENDS_TRANSLATION |= traits.SETREG | traits.GETREG | traits.MESSAGE | traits.BARRIER | traits.BARRIER_WAIT
_REPLAY = Queue("memory instruction", "xcnt", traits.VMEM, without=traits.CACHE_CONTROL | traits.PREFETCH)
_REPLAYS = (
    _REPLAY._replace(guards=Guards.REPLAY_SOURCES, drained_by=_ENDS_TRANSLATION | traits.SMEM),
    Queue(
        "scalar load",
        "xcnt",
        traits.SMEM,
        traits.LOAD,
        ordered=False,
        guards=Guards.REPLAY_SOURCES,
        drained_by=_ENDS_TRANSLATION | traits.VMEM,
    ),
)

# Each of the VALU's pipelines finishes in order, and so does each path on which memory instructions read their VGPRs.
_PIPELINES = traits.XDL | traits.TRANS | traits.DOUBLE
_EXPERT = (
    # The other pipelines are slower, so none of their instructions finishes before an earlier plain one.
    Queue("VALU", "va_vdst", traits.VALU, passive=_PIPELINES, guards=Guards.ALU_OPERANDS),
    Queue("WMMA", "va_vdst", traits.XDL, guards=Guards.ALU_OPERANDS),
    Queue("transcendental", "va_vdst", traits.TRANS, guards=Guards.ALU_OPERANDS),
    Queue("f64 VALU", "va_vdst", traits.DOUBLE, without=traits.TRANS, guards=Guards.ALU_OPERANDS),
    Queue("LDS instruction", "vm_vsrc", traits.DS, guards=Guards.UNREAD_SOURCES),
    Queue("memory instruction", "vm_vsrc", traits.FLAT | traits.GLOBAL | traits.SCRATCH, guards=Guards.UNREAD_SOURCES),
    Queue("memory instruction", "vm_vsrc", traits.BUFFER | traits.IMAGE, guards=Guards.UNREAD_SOURCES),
)

_BY_FEATURE = {
    Feature.JOINT_COUNTERS: (Queue("load", "vmcnt", traits.VMEM), _LDS, _GDS, _SCALAR, _FLAT, _GDS_SOURCES, _EXPORT),
    Feature.SEPARATE_STORE_COUNTER: (
        Queue("load", "vmcnt", traits.VMEM, _RETURNS_DATA),
        _LDS_AMONG_FLAT,
        _GDS,
        _SCALAR,
        _FLAT_AMONG_LDS,
        _GDS_SOURCES,
    ),
    Feature.SPLIT_COUNTERS: _SPLIT,
    Feature.EXPORTS: (_EXPORT,),
    Feature.LDS_DIRECT_HAZARDS: (Queue("parameter load", "expcnt", traits.LDS_DIRECT),),
    Feature.ASYNC_COUNTERS: _ASYNC,
}


@cache
def queues_of(processor: Processor, may_replay: bool, is_expert: bool) -> tuple[Queue, ...]:
    """`is_expert` says that the code turns on the scheduling mode in which the hardware checks less."""
    queues = [queue for feature, own in _BY_FEATURE.items() if feature in processor.features for queue in own]
    sources = _REPLAYS * may_replay + _EXPERT * is_expert
    return (*queues, *sources, *_COMPLETIONS * bool(sources))


@cache
def memory_queues_of(processor: Processor) -> tuple[Queue, ...]:
    """Those that tell when an access to LDS or memory is over. Unlike the rules on registers, this needs stores too."""
    unrelated = traits.GDS | traits.EXPORT | traits.LDS_DIRECT | _FILTERED
    queues = [queue for queue in queues_of(processor, False, False) if not queue.traits & unrelated]
    return (*queues, *[_STORE] * (Feature.JOINT_COUNTERS not in processor.features))
