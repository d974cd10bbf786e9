"""The wait states in which the GPUs of Vega and CDNA differ. Those that all of them need stand in the rules.

A 0 says that no wait is needed. The figures are those of the manuals' "Dependency Resolution" and of llc 22.
"""

from wavesmith.records import Record


class AfterMfma(Record):
    """By what the later instruction does to the result or, in `addend_overwrite`, to C."""

    valu_read: int
    memory_read: int
    overwrite: int
    factor: int  # an MFMA takes it as A, B, an index or a scale
    xdl_addend: int  # an XDL MFMA takes a part of it as C
    other_addend: int  # an f32 or f64 MFMA does
    same_addend: int  # an MFMA takes exactly those registers as C
    addend_overwrite: int
    # Where the manual asks for more than LLVM does.
    manual_overwrite: int = 0
    manual_xdl_addend: int = 0
    manual_addend_overwrite: int = 0


class WaitStates(Record):
    vcc_alias: int  # a VALU writes VCC implicitly, and another reads it as a constant
    store_data: int  # a VALU overwrites the data of a wide store
    offset_store_data: int  # of one with an SGPR offset
    dot_result: int
    m0_to_lds_operand: int  # a SALU writes M0, and a VALU interpolates or reads src_lds_direct

    # After a VALU's write to EXEC, a VGPR or an AGPR.
    exec_to_mfma: int
    vgpr_to_mfma: int
    dot_to_mfma: int  # in place of that, where the VALU is a dot product
    agpr_to_addend: int
    agpr_to_factor: int

    dgemm_to_fma: int
    across_dgemm: int  # from a VALU to a memory instruction, with an f64 MFMA between
    # By the kind of the MFMA, and then by its passes.
    xdl: dict[int, AfterMfma]
    sgemm: dict[int, AfterMfma]
    dgemm: dict[int, AfterMfma]


VEGA = WaitStates(
    vcc_alias=1,
    store_data=1,
    offset_store_data=0,
    dot_result=0,
    m0_to_lds_operand=1,
    exec_to_mfma=0,
    vgpr_to_mfma=0,
    dot_to_mfma=0,
    agpr_to_addend=0,
    agpr_to_factor=0,
    dgemm_to_fma=0,
    across_dgemm=0,
    xdl={},
    sgemm={},
    dgemm={},
)

CDNA1 = VEGA._replace(
    exec_to_mfma=4,
    vgpr_to_mfma=2,
    dot_to_mfma=2,
    agpr_to_addend=1,
    agpr_to_factor=3,
    # Results lie in AGPRs, which no memory instruction reaches.
    xdl={
        2: AfterMfma(4, 0, 1, 4, 2, 0, 0, 0),
        8: AfterMfma(10, 0, 7, 4, 2, 0, 0, 5),
        16: AfterMfma(18, 0, 15, 4, 2, 0, 0, 13),
    },
)

CDNA2 = VEGA._replace(
    dot_result=3,
    m0_to_lds_operand=0,  # it has neither
    exec_to_mfma=4,
    vgpr_to_mfma=2,
    agpr_to_addend=2,
    agpr_to_factor=2,
    dgemm_to_fma=2,
    across_dgemm=2,
    xdl={
        2: AfterMfma(5, 5, 5, 5, 2, 3, 0, 1),
        8: AfterMfma(11, 11, 11, 11, 8, 9, 0, 7, manual_addend_overwrite=11),
        16: AfterMfma(19, 19, 19, 19, 16, 17, 0, 15, manual_addend_overwrite=19),
    },
    dgemm={
        4: AfterMfma(6, 9, 6, 6, 0, 4, 4, 0),
        8: AfterMfma(11, 18, 11, 11, 0, 9, 0, 0),
    },
)

CDNA3 = CDNA2._replace(
    vcc_alias=0,  # any SGPR needs more here: see Feature.FORWARDING_HAZARDS
    store_data=2,
    offset_store_data=1,
    across_dgemm=0,
    xdl={
        2: AfterMfma(5, 5, 5, 5, 3, 3, 2, 1),
        4: AfterMfma(7, 7, 7, 7, 5, 5, 0, 3),
        8: AfterMfma(11, 11, 11, 11, 9, 9, 0, 7),
        16: AfterMfma(19, 19, 19, 19, 17, 17, 0, 15),
    },
    sgemm={
        2: AfterMfma(4, 4, 4, 4, 0, 2, 2, 0, manual_xdl_addend=2),
        8: AfterMfma(10, 10, 10, 10, 0, 8, 0, 0, manual_xdl_addend=8),
        16: AfterMfma(18, 18, 18, 18, 0, 16, 0, 0, manual_xdl_addend=16),
    },
)

CDNA4 = CDNA3._replace(
    xdl={
        2: AfterMfma(5, 5, 5, 5, 4, 3, 2, 1),
        4: AfterMfma(8, 8, 8, 8, 6, 6, 0, 3),
        8: AfterMfma(12, 12, 12, 12, 10, 10, 0, 7),
        16: AfterMfma(20, 20, 20, 20, 18, 18, 0, 15),
    },
    sgemm={passes: after._replace(manual_xdl_addend=0) for passes, after in CDNA3.sgemm.items()},
    dgemm={
        4: CDNA3.dgemm[4],
        16: AfterMfma(19, 18, 11, 19, 0, 17, 0, 0, manual_overwrite=19),
    },
)
