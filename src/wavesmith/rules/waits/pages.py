"""The rules about wait counters."""

from wavesmith.isa import traits
from wavesmith.isa.counters import Guards, Queue
from wavesmith.rules.rule import Doubt, Rule

_MANUALS = 'The ISA manuals, "Data Dependency Resolution"'
_ENOUGH = """A count of N is enough if, on every path, at least N operations that finish in order with the load were
    issued after it. Scalar loads finish in any order, so only 0 covers one. A counter that is full stalls the next
    operation, so a load with as many younger ones as the counter can hold has finished."""

READ = Rule(
    "wait/read-before-load",
    "A register is read while its load may be in flight",
    f"""The instruction may see the old value. The SCC of s_barrier_signal_isfirst and s_barrier_leave comes late too,
    and counts on kmcnt. For the first of them, any s_barrier_wait is taken to be enough.\n\n{_ENOUGH}""",
    f'{_MANUALS} and "Barrier Instructions".',
)
WRITE = Rule(
    "wait/write-before-load",
    "A register is overwritten while its load may be in flight",
    f"""The load may land later and replace the new value. Two loads that finish in order may share a destination,
    except vector memory loads from gfx12 on. A flat load is in order with no other, since it may go to LDS or to
    memory. A 16-bit load counts as writing the whole register on CDNA, and for a VALU on gfx11.\n\n{_ENOUGH}""",
    f"{_MANUALS} and the ordering of flat instructions; LLVM's wait-count pass.",
)
SOURCE = Rule(
    "wait/source-overwritten",
    "A register is overwritten before a GDS operation or an export has read it",
    "These read their data and EXEC some time after they issue, and expcnt tells when they have.",
    f"{_MANUALS} and the chapter on exports; LLVM's wait-count pass.",
)
FLAT = Rule(
    "wait/flat-may-be-lds",
    "A flat load is awaited as a global one only",
    """If its address lies in LDS, the data comes by the LDS counter, and only 0 on that counter covers it. If the
    address is always global, write a global load.""",
    'The ISA manuals, "Flat Memory Instructions: Ordering".',
    Doubt.UNSTATED,
)
_CLOCK = "Each instruction takes at least one, and a matrix instruction waits for the passes of the one before it."
_DISTANT_LDS, _DISTANT_VALU = 128, 32  # wait states
DISTANT_LDS = Rule(
    "wait/distant-lds-read",
    "No wait covers an LDS read that was issued long before its use",
    f"""At least {_DISTANT_LDS} wait states lie between the two on every path. {_CLOCK} The manuals promise nothing
    without a wait, and give no bound on the latency of LDS. AMD's shipped kernels rely on such a distance
    routinely.""",
    f"{_MANUALS}.",
    Doubt.UNSTATED,
)
UNTAKEN_PATH = Rule(
    "wait/untaken-path",
    "A load is in flight at its use only on paths that cannot be taken",
    """The values that the code computes and tests rule each such path out. A wait here costs nothing on the paths
    that are taken, and keeps the code right if a condition is changed later.""",
    f"{_MANUALS}.",
    Doubt.UNSTATED,
    optional=True,
)
REPLAY_SOURCE = Rule(
    "wait/replay-source-overwritten",
    "A source of a memory instruction is overwritten while a page fault could still replay it",
    """xcnt counts the instructions whose addresses are not yet translated. A wait for an instruction's data covers it
    too, and the hardware waits by itself at branches, bank switches, barriers, messages and hardware registers, and
    between scalar and vector memory instructions. If the code only runs without XNACK, say so with `:xnack-`.""",
    "LLVM's wait-count pass; ROCm/rocm-libraries pull request 10104.",
    Doubt.UNSTATED,
)
_EXPERT = "With SCHED_MODE set to expert mode, the hardware no longer checks this."
_EXPERT_SOURCE = "LLVM 22's wait-count pass; ROCm/aiter pull request 5402"
UNFINISHED_VALU = Rule(
    "wait/unfinished-valu",
    "In expert mode, a memory instruction uses a VGPR that an unfinished VALU writes, or loads into one that it reads",
    f"""{_EXPERT} va_vdst(N) is enough if at least N VALUs came after the one in question. After a
    transcendental, f64 or matrix instruction, only those of its own kind count.""",
    f"{_EXPERT_SOURCE}; ROCm/llvm-project pull request 1793.",
)
UNREAD_SOURCE = Rule(
    "wait/unread-source",
    "In expert mode, a VGPR is overwritten before a memory instruction has read it",
    f"""{_EXPERT} vm_vsrc(N) is enough if at least N instructions of the same kind came after it, and so is a wait for
    its completion. A wait for xcnt is not.""",
    f"{_EXPERT_SOURCE}.",
)
LOAD_INTO_WMMA_SOURCE = Rule(
    "wait/load-into-wmma-source",
    "In expert mode, a load overwrites a VGPR that an unfinished WMMA reads",
    f"""{_EXPERT} The data would have to arrive before the WMMA has read its operands. AMD's shipped kernels refill
    their operands this way with no wait.""",
    UNFINISHED_VALU.source,
    Doubt.ONLY_LLVM,
    routine=True,
)
DISTANT_VALU = Rule(
    "wait/distant-valu",
    "In expert mode, no wait covers a VALU that was issued long before a memory instruction uses its VGPR",
    f"""At least {_DISTANT_VALU} wait states lie between the two on every path, or the second is a prefetch, for which
    a stale address gives no wrong number. {_CLOCK} No manual bounds the latency of a VALU. AMD's kernel generator
    leaves the wait out at such a distance.""",
    f"{_EXPERT_SOURCE}; the pass that inserts s_wait_alu in StinkyTofu, in ROCm/rocm-libraries.",
    Doubt.UNSTATED,
)
EXPERT = (UNFINISHED_VALU, LOAD_INTO_WMMA_SOURCE, DISTANT_VALU, UNREAD_SOURCE)
RULES = (READ, WRITE, DISTANT_LDS, UNTAKEN_PATH, SOURCE, FLAT, REPLAY_SOURCE, *EXPERT)
# An instruction's finding of one of these rules adds nothing to one of those, from the same queue, that needs as much.
SAME_FAULT = {
    READ: (WRITE,),
    WRITE: (READ,),
    DISTANT_LDS: (READ, WRITE),
    DISTANT_VALU: (UNFINISHED_VALU,),
    LOAD_INTO_WMMA_SOURCE: (UNFINISHED_VALU,),
}


def horizon_of(queue: Queue) -> int:
    """The wait states after which its operations are distant. 0 where time proves nothing."""
    if queue.guards is Guards.ALU_OPERANDS:
        return _DISTANT_VALU
    return _DISTANT_LDS if queue.guards is Guards.RESULTS and queue.traits == traits.DS else 0
