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
DS = next(_bit)
UNKNOWN = next(_bit)  # bytes that are no instruction of this target

# Memory.
LOAD = next(_bit)
STORE = next(_bit)
ATOMIC = next(_bit)
LDS_DMA = next(_bit)  # moves data between memory and LDS with no VGPR in between
GATHER = next(_bit)

# Control flow.
JUMP = next(_bit)  # always goes to its label
BRANCH = next(_bit)  # goes to its label, or on
CALL = next(_bit)  # goes to its label or through a register, and comes back
INDIRECT = next(_bit)  # goes to an address in a register
END = next(_bit)
NOP = next(_bit)  # s_nop, which counts as several wait states

# Vector ALU.
DPP = next(_bit)
SDWA = next(_bit)
TRANS = next(_bit)
DOT = next(_bit)
LANE_WRITE = next(_bit)  # v_writelane
MFMA = next(_bit)  # the sparse ones too
SPARSE = next(_bit)
XDL = next(_bit)
DGEMM = next(_bit)


@cache
def parse(names: str) -> int:
    """The traits that a table lists."""
    return sum(globals()[name.upper()] for name in names.split())
