"""What kind of thing an opcode is. The opcode tables name these in lower case.

They are plain integers, since an `enum.Flag` is too slow for the loops that test them.
"""

from functools import cache
from itertools import count
from typing import Final

# Compiled code keeps an integer of up to 62 bits in a machine word, so those go to the traits that are met often.
_common, _rare = iter(range(62)), count(62)

# The unit that runs it.
SALU: Final = 1 << next(_common)  # every s_ instruction but scalar memory
VALU: Final = 1 << next(_common)  # every v_ instruction, matrix instructions too
SMEM: Final = 1 << next(_common)
VMEM: Final = 1 << next(_common)  # with one of the five below
BUFFER: Final = 1 << next(_common)
IMAGE: Final = 1 << next(_rare)
FLAT: Final = 1 << next(_common)  # a generic address, which may lie in LDS
GLOBAL: Final = 1 << next(_common)
SCRATCH: Final = 1 << next(_rare)
TENSOR: Final = 1 << next(_rare)
DS: Final = 1 << next(_common)
EXPORT: Final = 1 << next(_common)
LDS_DIRECT: Final = 1 << next(_common)  # loads a parameter or a broadcast value from LDS
GDS: Final = 1 << next(_rare)  # with DS
UNKNOWN: Final = 1 << next(_common)  # bytes that are no instruction of this target

SPACED: Final = 1 << next(_common)  # llvm-mc prints two blanks after the mnemonic

# Memory.
LOAD: Final = 1 << next(_common)
STORE: Final = 1 << next(_common)
ATOMIC: Final = 1 << next(_common)
LDS_DMA: Final = 1 << next(_common)  # moves data between memory and LDS with no VGPR in between
RETURNS: Final = 1 << next(_common)  # an atomic that gives the old value
ASYNC: Final = 1 << next(_common)  # counted apart from other loads and stores
PREFETCH: Final = 1 << next(_rare)
CACHE_CONTROL: Final = 1 << next(_rare)
GATHER: Final = 1 << next(_rare)
SAMPLE: Final = 1 << next(_rare)
POINT_SAMPLE: Final = 1 << next(_rare)  # one that POINT_SAMPLE_SHORTCUT applies to
RAY: Final = 1 << next(_rare)
LOW_HALF: Final = 1 << next(_common)  # its data is one half of a register
HIGH_HALF: Final = 1 << next(_common)
THREAD_ADDRESSED: Final = 1 << next(_rare)  # LDS at an address made of M0 and the lane's number
LDS_OPERAND: Final = 1 << next(_rare)  # its data lies in LDS too, and its offset says how far from its address
NO_LDS: Final = 1 << next(_common)  # a DS instruction that only moves data between lanes
MESSAGE: Final = 1 << next(_rare)
WAIT: Final = 1 << next(_common)  # for memory counters
ALU_WAIT: Final = 1 << next(_common)  # s_wait_alu
FULL_WAIT: Final = 1 << next(_rare)  # for all of them, whatever its operand
BARRIER: Final = 1 << next(_common)  # tells the other waves that this one has arrived
BARRIER_WAIT: Final = 1 << next(_rare)
BARRIER_LEAVE: Final = 1 << next(_rare)
ASYNC_BARRIER: Final = 1 << next(_rare)

# Control flow.
JUMP: Final = 1 << next(_common)  # always goes to its label
BRANCH: Final = 1 << next(_common)  # goes to its label, or on
CALL: Final = 1 << next(_common)  # goes to its label or through a register, and comes back
INDIRECT: Final = 1 << next(_common)  # goes to an address in a register
END: Final = 1 << next(_common)
FILL: Final = 1 << next(_rare)  # s_code_end
TRAP: Final = 1 << next(_rare)
TRAP_RETURN: Final = 1 << next(_rare)
NOP: Final = 1 << next(_common)  # s_nop, which counts as several wait states

# Scalar ALU.
GET_PC: Final = 1 << next(_common)
SAVES_EXEC: Final = 1 << next(_rare)  # its result goes to EXEC, and the old EXEC to its destination
SET_BANKS: Final = 1 << next(_common)  # s_set_vgpr_msb
CLAUSE: Final = 1 << next(_common)
DELAY: Final = 1 << next(_common)  # s_delay_alu
SETREG: Final = 1 << next(_common)
GETREG: Final = 1 << next(_rare)
SET_VSKIP: Final = 1 << next(_rare)
SET_PRIORITY: Final = 1 << next(_rare)
SET_HALT: Final = 1 << next(_rare)
SLEEP: Final = 1 << next(_rare)  # for as long as its constant says
INDEXED: Final = 1 << next(_common)  # M0 decides which registers it uses, or which the next instructions do
INDEX_MODE: Final = 1 << next(_rare)  # the second of those

# Vector ALU.
VECTOR_NOP: Final = 1 << next(_rare)
DOUBLE: Final = 1 << next(_common)  # of double precision
DPP: Final = 1 << next(_common)
SDWA: Final = 1 << next(_common)
TRANS: Final = 1 << next(_common)
DOT: Final = 1 << next(_common)
PACKED: Final = 1 << next(_common)  # VOP3P, but no matrix instruction
COMPARE: Final = 1 << next(_common)
LONG_CLASS: Final = 1 << next(_rare)  # v_cmp_class or v_cmpx_class as VOP3, which LLVM does not take for a compare
SELECT: Final = 1 << next(_common)  # v_cndmask
CARRY_IN: Final = 1 << next(_common)
DIV_FMAS: Final = 1 << next(_rare)
FMA64: Final = 1 << next(_rare)
BYTE_RESULT: Final = 1 << next(_common)  # a conversion to fp8 or bf8 that writes the byte which op_sel names
SCALED_RESULT: Final = 1 << next(_common)  # a scaled conversion to fp8, bf8 or fp4
ALWAYS_PARTIAL: Final = 1 << next(_rare)  # its result is not forwarded, whichever part it goes to
KEEPS_REST: Final = 1 << next(_common)  # it may leave a part of its destination as it was, with no modifier to say so
FAULTY: Final = 1 << next(_common)  # the target has the encoding, and gets it wrong
LANE_READ: Final = 1 << next(_common)  # v_readlane and v_readfirstlane
LANE_WRITE: Final = 1 << next(_common)  # v_writelane
PERMLANE: Final = 1 << next(_common)
WIDE_SHIFT: Final = 1 << next(_rare)  # of 64 bits, which has one scalar source at most
DUAL: Final = 1 << next(_common)  # VOPD
WMMA: Final = 1 << next(_common)  # the sparse ones too
MFMA: Final = 1 << next(_common)  # the sparse ones too
SPARSE: Final = 1 << next(_common)
XDL: Final = 1 << next(_common)
DGEMM: Final = 1 << next(_rare)

# Restrictions that llvm-mc does not enforce.
UNDOCUMENTED: Final = 1 << next(_rare)  # llvm-mc carries it over from another GPU, and this one's manual lacks it
MULTIPASS: Final = 1 << next(_rare)  # it writes a part of its result before it has read all of its sources
EARLY_RESULT: Final = 1 << next(_rare)  # LLVM keeps its result apart from src0 and src1, and no manual says why
REGISTER_BLOCK: Final = 1 << next(_rare)  # moves those of 32 VGPRs that have a bit in M0
SHORT_SHIFT: Final = 1 << next(_rare)  # src1 is a shift count of 4 at most
MIXED_SIGNS: Final = 1 << next(_rare)  # a dot product whose neg_lo says which factors are signed
NO_INLINE_CONSTANT: Final = 1 << next(_rare)  # VOP1 on bf16, which cannot select the half where such a constant lies
ORDERED_COUNT: Final = 1 << next(_rare)
INTERPOLATION: Final = 1 << next(_rare)

CONTROL: Final = JUMP | BRANCH | CALL | INDIRECT | END  # any of these ends a block


@cache
def parse(names: str) -> int:
    """The traits that a table lists."""
    return sum(globals()[name.upper()] for name in names.split())
