"""What kind of thing an opcode is. The opcode tables name these in lower case.

They are plain integers, since an `enum.Flag` is too slow for the loops that test them.
"""

from functools import cache
from itertools import count

_bit = (1 << number for number in count())

# The unit that runs it.
SALU = next(_bit)  # every s_ instruction but scalar memory
VALU = next(_bit)  # every v_ instruction, matrix instructions too
SMEM = next(_bit)
VMEM = next(_bit)  # with one of the five below
BUFFER = next(_bit)
IMAGE = next(_bit)
FLAT = next(_bit)  # a generic address, which may lie in LDS
GLOBAL = next(_bit)
SCRATCH = next(_bit)
TENSOR = next(_bit)
DS = next(_bit)
EXPORT = next(_bit)
LDS_DIRECT = next(_bit)  # loads a parameter or a broadcast value from LDS
GDS = next(_bit)  # with DS
UNKNOWN = next(_bit)  # bytes that are no instruction of this target

SPACED = next(_bit)  # llvm-mc prints two blanks after the mnemonic

# Memory.
LOAD = next(_bit)
STORE = next(_bit)
ATOMIC = next(_bit)
LDS_DMA = next(_bit)  # moves data between memory and LDS with no VGPR in between
RETURNS = next(_bit)  # an atomic that gives the old value
ASYNC = next(_bit)  # counted apart from other loads and stores
PREFETCH = next(_bit)
CACHE_CONTROL = next(_bit)
GATHER = next(_bit)
SAMPLE = next(_bit)
RAY = next(_bit)
LOW_HALF = next(_bit)  # its data is one half of a register
HIGH_HALF = next(_bit)
THREAD_ADDRESSED = next(_bit)  # LDS at an address made of M0 and the lane's number
NO_LDS = next(_bit)  # a DS instruction that only moves data between lanes
MESSAGE = next(_bit)
WAIT = next(_bit)  # for memory counters
ALU_WAIT = next(_bit)  # s_wait_alu
FULL_WAIT = next(_bit)  # for all of them, whatever its operand
BARRIER = next(_bit)  # tells the other waves that this one has arrived
BARRIER_WAIT = next(_bit)
ASYNC_BARRIER = next(_bit)

# Control flow.
JUMP = next(_bit)  # always goes to its label
BRANCH = next(_bit)  # goes to its label, or on
CALL = next(_bit)  # goes to its label or through a register, and comes back
INDIRECT = next(_bit)  # goes to an address in a register
END = next(_bit)
FILL = next(_bit)  # s_code_end
TRAP = next(_bit)
TRAP_RETURN = next(_bit)
NOP = next(_bit)  # s_nop, which counts as several wait states

# Scalar ALU.
GET_PC = next(_bit)
ADD = next(_bit)  # of integers, as is the next
SUBTRACT = next(_bit)
SIGN_EXTEND = next(_bit)
SET_BANKS = next(_bit)  # s_set_vgpr_msb
CLAUSE = next(_bit)
DELAY = next(_bit)  # s_delay_alu
SETREG = next(_bit)
GETREG = next(_bit)
SET_VSKIP = next(_bit)
INDEXED = next(_bit)  # M0 decides which registers it uses, or which the next instructions do
INDEX_MODE = next(_bit)  # the second of those

# Vector ALU.
VECTOR_NOP = next(_bit)
DOUBLE = next(_bit)  # of double precision
DPP = next(_bit)
SDWA = next(_bit)
TRANS = next(_bit)
DOT = next(_bit)
PACKED = next(_bit)  # VOP3P, but no matrix instruction
COMPARE = next(_bit)
LONG_CLASS = next(_bit)  # v_cmp_class or v_cmpx_class as VOP3, which LLVM does not take for a compare
SELECT = next(_bit)  # v_cndmask
CARRY_IN = next(_bit)
DIV_FMAS = next(_bit)
FMA64 = next(_bit)
BYTE_RESULT = next(_bit)  # a conversion to fp8 or bf8 that writes the byte which op_sel names
SCALED_RESULT = next(_bit)  # a scaled conversion to fp8, bf8 or fp4
ALWAYS_PARTIAL = next(_bit)  # its result is not forwarded, whichever part it goes to
KEEPS_REST = next(_bit)  # it may leave a part of its destination as it was, with no modifier to say so
FAULTY = next(_bit)  # the target has the encoding, and gets it wrong
LANE_READ = next(_bit)  # v_readlane and v_readfirstlane
LANE_WRITE = next(_bit)  # v_writelane
PERMLANE = next(_bit)
WIDE_SHIFT = next(_bit)  # of 64 bits, which has one scalar source at most
DUAL = next(_bit)  # VOPD
WMMA = next(_bit)  # the sparse ones too
MFMA = next(_bit)  # the sparse ones too
SPARSE = next(_bit)
XDL = next(_bit)
DGEMM = next(_bit)


@cache
def parse(names: str) -> int:
    """The traits that a table lists."""
    return sum(globals()[name.upper()] for name in names.split())
