"""The named properties in which GPUs differ. Code asks for these, never for a generation."""

from enum import Enum, auto


class Feature(Enum):
    # Registers and operands.
    ACCUMULATOR_REGISTERS = auto()  # a0 to a255, allocated after the VGPRs from accum_offset on
    ALIGNED_VECTOR_TUPLES = auto()  # a tuple of VGPRs or AGPRs starts at an even register
    ARCHITECTED_FLAT_SCRATCH = auto()  # the hardware sets up FLAT_SCRATCH
    CHIPLET_REGISTERS = auto()  # XCC_ID and the performance snapshot, for s_getreg
    KERNARG_PRELOAD = auto()

    # Settings that a target id may fix with `:name+` or `:name-`.
    XNACK = auto()
    SRAMECC = auto()
