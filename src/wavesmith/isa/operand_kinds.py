"""What an operand can be."""

from enum import StrEnum


class OperandKind(StrEnum):
    """The values are the letters with which the opcode tables list the kinds that an operand may have."""

    NONE = ""  # an immediate, or `off`
    VGPR = "v"
    AGPR = "a"
    SGPR = "s"  # or a trap temporary
    SPECIAL = "c"  # VCC, and the like
    M0 = "m"
    EXEC = "e"
    EXEC_HI = "x"
    NULL = "n"
    APERTURE = "h"
    STATUS = "z"  # src_scc, and the like
    LDS_DIRECT = "d"
    INLINE = "i"
    LITERAL = "l"
    WIDE_LITERAL = "L"  # in the tables only: a decoded literal is LITERAL at either size


class Half(StrEnum):
    """One half of a VGPR. The values are the suffixes that name them."""

    LOW = ".l"
    HIGH = ".h"


VECTOR_KINDS = frozenset({OperandKind.VGPR, OperandKind.AGPR})
