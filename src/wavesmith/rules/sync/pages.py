"""The rules about barriers and flags."""

from wavesmith.rules.rule import Doubt, Rule

_MODEL = 'AMDGPUUsage, "Memory Model"'
STORE_BEFORE_FLAG = Rule(
    "sync/store-before-flag",
    "A store may be in flight at the barrier after which a flag is published",
    """A barrier does not wait for memory, and a wave can wait only for its own stores. So another workgroup may see
    the flag before the data, even if the wave that publishes it waits after the barrier. Each wave must wait for its
    stores before the barrier. Whether the data also needs a write-back of the cache is not checked.

    A flag is taken to be a constant or a scalar that is written by an atomic, a scalar store or a store with cache bits
    for the whole device, or a constant other than 0 that is stored behind a branch or a change of EXEC. An atomic
    minimum, maximum or sum of floats is no flag.""",
    f"{_MODEL}, the sequences for a release at agent scope.",
    Doubt.UNSTATED,
)
CACHED_POLL = Rule(
    "sync/cached-poll",
    "A loop polls an address through a cache that other workgroups' writes do not reach",
    """The loop writes no memory, and ends only when a load from a fixed address gives another value. Once the old value
    is in the compute unit's cache, the loop may read it for ever. The load needs glc, sc1 or scope:SCOPE_DEV, whichever
    the target has, or the loop must invalidate that cache in each round. An invalidation after the loop comes too late.
    On gfx10, glc or buffer_gl0_inv deals with L0 alone, and L1 needs dlc or buffer_gl1_inv as well.
    A narrower scope is enough for a vector load if the writer is in the same workgroup. A loop with more than 16
    loops inside it is not taken for a poll.""",
    f"{_MODEL}, the sequences for an atomic load; rocm-libraries pull request 8726.",
    Doubt.UNSTATED,
)
SKIPPED_BARRIER = Rule(
    "sync/skipped-barrier",
    "Some waves of a workgroup may branch around a barrier",
    """The branch depends on a work-item id or on the wave's number, its arms pass different numbers of barriers, and
    after they meet the code uses LDS or another barrier. The hardware only counts arrivals, so the waves that skipped
    it run on too early, and all later barriers pair up wrongly. It is harmless if the launch makes all waves agree.

    These are not reported: arms with equally many barriers, a stagger that another such branch pays back, waves that go
    on to end, and loops whose number of rounds differs between waves.""",
    'The ISA manuals, "Barriers" and S_BARRIER.',
    Doubt.UNSTATED,
)
SIGNALLED_TWICE = Rule(
    "sync/signalled-twice",
    "A wave signals the workgroup's or the cluster's barrier again before it has waited for it",
    """The barrier counts signals, so the second stands in for a wave or workgroup that has not arrived, and the others
    pass too early. Usually a branch jumps over the s_barrier_wait. Named barriers are left out, since a wave may signal
    one that it never waits for.""",
    'The RDNA 4 and CDNA 5 manuals, "Barriers"; rocm-libraries pull request 9419.',
)
