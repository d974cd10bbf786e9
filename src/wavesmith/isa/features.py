"""The named properties in which GPUs differ. Code asks for these, never for a generation."""

from enum import Enum, auto


class Feature(Enum):
    # Registers and operands.
    ACCUMULATOR_REGISTERS = auto()  # a0 to a255, allocated after the VGPRs from accum_offset on
    ALIGNED_VECTOR_TUPLES = auto()  # a tuple of VGPRs or AGPRs starts at an even register
    ARCHITECTED_FLAT_SCRATCH = auto()  # the hardware sets up FLAT_SCRATCH
    CHIPLET_REGISTERS = auto()  # XCC_ID and the performance snapshot, for s_getreg
    KERNARG_PRELOAD = auto()

    # Wait states that software must supply.
    SOFTWARE_WAIT_STATES = auto()  # those that all of CDNA needs
    SEPARATE_XDL = auto()  # MFMAs with f32 inputs run on the vector unit and not on XDL, and all have new distances
    FORWARDING_HAZARDS = auto()  # some VALU results cannot be forwarded to the next VALU
    SLOWER_MATRIX_RESULTS = auto()  # XDL and f64 results take longer still
    LANE_SWAPS = auto()  # v_permlane16_swap and v_permlane32_swap, with their hazards
    SCALED_CONVERSIONS = auto()  # v_cvt_scalef32_*

    # Settings that a target id may fix with `:name+` or `:name-`.
    XNACK = auto()
    SRAMECC = auto()
