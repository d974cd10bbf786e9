"""The named properties in which GPUs differ. Code asks for these, never for a generation."""

from enum import IntEnum, auto


class Feature(IntEnum):  # which is quicker to hash than an Enum
    # Registers and operands.
    ACCUMULATOR_REGISTERS = auto()  # a0 to a255
    UNIFIED_VECTOR_FILE = auto()  # they follow the VGPRs from accum_offset on, and memory instructions reach them
    ALIGNED_VECTOR_TUPLES = auto()  # a tuple of VGPRs or AGPRs starts at an even register
    ARCHITECTED_FLAT_SCRATCH = auto()  # the hardware sets up FLAT_SCRATCH
    CHIPLET_REGISTERS = auto()  # XCC_ID and the performance snapshot, for s_getreg
    CYCLE_REGISTER = auto()  # SHADER_CYCLES, where a layout has it for some of its GPUs only
    HOLD_COUNTER = auto()  # likewise for hold_cnt in s_waitcnt_depctr
    SCRATCH_WITHOUT_ADDRESS = auto()  # a scratch instruction with neither a VGPR nor an SGPR
    HALF_WAVE_PERMUTES = auto()  # ds_permute and ds_bpermute stay within each half of a wave64
    INDEX_MODE = auto()  # MODE has the bits of s_set_gpr_idx_on and s_setvskip
    KERNARG_PRELOAD = auto()
    COMPUTE_ONLY = auto()  # gfx9 without its exports, interpolation, lds_direct and tfe
    ROW_BROADCASTS = auto()  # DPP's row_newbcast
    PACKED_WORKITEM_IDS = auto()  # x, y and z share v0
    WORKGROUP_IDS_IN_TTMPS = auto()  # and not in the SGPRs after the user SGPRs

    TWO_SCALAR_SOURCES = auto()  # the constant bus carries two values
    DUAL_SHARES_SOURCES = auto()  # both halves of VOPD may read one VGPR through the same port
    DUAL_MOVES_APART = auto()  # of two moves in a VOPD, the second uses the port of src2
    WIDE_LITERALS = auto()  # of 64 bits
    CLUSTERS = auto()  # of workgroups, with their messages, and the scratch base as an operand
    VGPR_DEALLOCATION = auto()  # a message gives them back before the wave ends
    VGPR_BANKS = auto()  # v256 to v1023, reached through s_set_vgpr_msb
    SETREG_REPLACES_BANKS = auto()  # any write to MODE does, and a switch right after it is lost

    # Fields of the kernel descriptor.
    ALL_SGPRS_ALLOCATED = auto()  # every wave gets all SGPRs, so the descriptor does not count them
    IEEE_MODE = auto()  # and DX10 clamping
    MEMORY_ORDERING = auto()  # and forward progress
    WORKGROUP_PROCESSORS = auto()  # a workgroup may spread over two compute units
    SHARED_VGPRS = auto()
    SHORT_PREFETCH = auto()  # up to 63 lines of code
    LONG_PREFETCH = auto()  # up to 255
    ROUND_ROBIN_SCHEDULING = auto()
    NAMED_BARRIERS = auto()
    MORE_USER_SGPRS = auto()  # 32, where the others have 16
    SGPR_INIT_FAULT = auto()  # a wave32 kernel should start with at least 16 user and system SGPRs

    JOINT_COUNTERS = auto()  # vmcnt counts loads and stores, and lgkmcnt all the rest
    FLUSHING_DOT_PRODUCTS = auto()  # v_dot2 on floats flushes denormals, whatever MODE says
    FAULTY_PLAIN_FP8_CONVERSION = auto()  # v_cvt_f32_fp8 and v_cvt_f32_bf8 work only with SDWA

    # Restrictions on one instruction or one s_clause.
    MAD_FORWARDING_FAULT = auto()  # v_mad_u64_u32 and v_mad_i64_i32 may not write over a factor
    BF16_IN_HIGH_HALF = auto()  # an inline constant for a bf16 operand is that of f32
    STRICT_CLAUSES = auto()  # no wait may stand in a clause, and s_sleep may
    IMAGE_CLAUSES = auto()  # images have clause types of their own
    MIXED_CLAUSES = auto()  # loads, stores and atomics may share a clause
    SHORT_CLAUSES = auto()  # LLVM stops at 32 instructions

    # Wait states that software must supply.
    SOFTWARE_WAIT_STATES = auto()  # those that all of Vega and CDNA need, and those in the processor's table
    ACCUMULATOR_MOVE_HAZARDS = auto()  # v_accvgpr_read and v_accvgpr_write run in the matrix unit
    SEPARATE_XDL = auto()  # MFMAs with f32 inputs run on the vector unit and not on XDL, and others take fewer passes
    FORWARDING_HAZARDS = auto()  # some VALU results cannot be forwarded to the next VALU
    SLOWER_MATRIX_RESULTS = auto()  # the larger f64 MFMA takes twice the passes
    LANE_SWAPS = auto()  # v_permlane16_swap and v_permlane32_swap, with their hazards
    SCALED_CONVERSIONS = auto()  # v_cvt_scalef32_*

    # The hazards and errata of gfx10.
    SCALAR_OVERWRITE_HAZARDS = auto()  # a write to an SGPR or EXEC does not wait for readers in other units
    LDS_BRANCH_HAZARD = auto()
    PERMLANE_HAZARD = auto()  # v_cmpx's EXEC is not forwarded to v_permlane. Also from gfx11 on
    DENORMAL_MODE_HAZARD = auto()
    SPACED_SCALAR_CONTROL = auto()  # the manual keeps s_setreg and s_dcache_inv apart from their like
    SCALAR_CLAUSE_REPLAY = auto()  # XNACK replays a run of scalar memory instructions, though none of vector ones
    LISTED_ADDRESS_FAULTS = auto()  # an NSA image instruction fails in a clause, and beside some others
    BRANCH_OFFSET_FAULT = auto()
    PREFETCH_FAULT = auto()
    FLAT_OFFSET_FAULTS = auto()  # of flat and of scratch instructions
    MISALIGNED_LDS_FAULT = auto()
    UNGUARDED_SECOND_HALF = auto()  # of a wave64 VALU, against the mask that the first half writes
    FETCHES_PAST_END = auto()  # by up to three lines of 64 bytes
    DEVICE_LEVEL_BIT = auto()  # glc only takes a load past L0, and it needs dlc to pass L1

    # Hazards from gfx11 on.
    WMMA_HAZARDS = auto()  # a WMMA's result is not forwarded to A or B
    SPARSE_INDEX_HAZARD = auto()  # nor to the index of a sparse one
    POSSIBLE_SPARSE_INDEX_HAZARD = auto()  # which LLVM does not pad on this GPU
    TRANS_USE_HAZARD = auto()
    WAVE64_FORWARDING_HAZARDS = auto()  # on results across a change of EXEC, and on lane masks
    DUAL_PARITY_HAZARD = auto()
    EXPORT_PRIORITY_FAULT = auto()  # a shader that has exported must give way to those that have not
    LDS_DIRECT_HAZARDS = auto()
    SGPR_READ_HAZARD = auto()  # once a VALU has read an SGPR, writes to it are no longer interlocked
    COEXECUTION_HAZARDS = auto()  # WMMAs and transcendentals run beside the VALUs that follow
    SLOW_WMMA = auto()  # it takes twice to four times as many slots
    SCRATCH_BASE_HAZARD = auto()
    LATE_WAVE_STATE = auto()  # s_getreg does not see an s_setprio or s_sethalt right before it
    IDLE_BEFORE_GETREG = auto()
    ASYNC_BARRIER_HAZARD = auto()

    # Counters from gfx11 on.
    SEPARATE_STORE_COUNTER = auto()  # vmcnt counts only what returns data
    EXPORTS = auto()  # which read their sources late, and count on expcnt
    SPLIT_COUNTERS = auto()  # loadcnt, dscnt, kmcnt and the rest
    UNORDERED_LOAD_WRITES = auto()  # loads are counted in order, but may write their registers in any
    POINT_SAMPLE_SHORTCUT = auto()  # a plain image sample may take the path of loads, and overtake other samples
    HALF_REGISTERS = auto()  # v0.l and v0.h, which memory instructions use apart
    HALF_LOADS = auto()  # a VALU may use one half of a register while a load to the other is in flight
    EXPERT_SCHEDULING = auto()  # a mode in which software waits for va_vdst and vm_vsrc
    REPLAY_COUNTER = auto()  # xcnt
    ASYNC_COUNTERS = auto()  # asynccnt and tensorcnt

    # Matrix instructions.
    REPLICATED_MATRICES = auto()  # every 16 lanes hold all of a WMMA's A and B
    MFMA_DENORMALS = auto()  # else an MFMA of 16-bit floats flushes them
    MATRIX_SATURATION = auto()  # MODE's FP16_OVFL also holds f32 and integer results in range

    # Addresses and atomics.
    SELECTED_RANGE_CHECKS = auto()  # a buffer resource picks one of four, and names its format by one number
    FULL_BUFFER_FORMATS = auto()  # that number has seven bits, for the formats that gfx11 dropped
    SWIZZLED_WORDS = auto()  # one bit of such a resource turns on swizzling, where later two give the element's size
    WIDE_BUFFER_RESOURCES = auto()  # with a base of 57 bits and a size of 45
    SIGNED_LANE_OFFSETS = auto()  # the VGPR that is added to a scalar base
    GLOBALLY_ADDRESSED_SCRATCH = auto()  # a flat address names the wave and the lane whose scratch it means
    FLUSHING_ATOMIC_ADD = auto()  # in memory, that of f32 flushes denormals

    # Conversions to and from fp8.
    FP8_THROUGH_SDWA = auto()
    FP8_THROUGH_BYTE_SEL = auto()
    FP8_E5M3 = auto()  # the clamp bit selects this format
    FP8_FNUZ = auto()  # else the formats are OCP's
    SDWA = auto()
    ZEROED_HIGH_HALVES = auto()  # a 16-bit result clears the rest of its register, unless the opcode has op_sel
    SPREAD_PACKED_SCALARS = auto()  # packed f32 takes one word of an SGPR pair or a constant, for both results
    SPREAD_PACKED_CONSTANTS = auto()  # an inline constant fills both halves for packed f16 that has no op_sel
    CONVERSIONS_ONLY = auto()  # wavesmith knows no other instruction of this GPU

    # Settings that a target id may fix with `:name+` or `:name-`.
    XNACK = auto()
    SRAMECC = auto()


# What asks more care of code. A generic target has these if any member has, and the others only if all have.
BURDENS = frozenset({
    Feature.FAULTY_PLAIN_FP8_CONVERSION,
    Feature.MAD_FORWARDING_FAULT,
    Feature.TRANS_USE_HAZARD,
    Feature.EXPORT_PRIORITY_FAULT,
    Feature.POINT_SAMPLE_SHORTCUT,
    Feature.SGPR_INIT_FAULT,
    Feature.XNACK,
})  # fmt: skip
