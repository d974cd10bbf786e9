"""CDNA's hazards after an MFMA. XDL, SGEMM and DGEMM are the manuals' names for its three kinds."""

from __future__ import annotations

from collections.abc import Iterator

from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.isa.features import Feature
from wavesmith.rules.hazards.row import (
    DOUBLE_PRECISION_UNIT,
    Always,
    Hazard,
    Pairing,
    Producer,
    Side,
    reads,
    writes,
)
from wavesmith.rules.hazards.scalar import LLVM
from wavesmith.rules.rule import Doubt, Rule

_MANUAL = 'The CDNA manuals, "Dependency Resolution"'
_BOTH = f"{_MANUAL}; LLVM 22's hazard recogniser."
_MEMORY = traits.VMEM | traits.DS

RESULT_READ = Rule(
    "hazard/mfma-result-read",
    "The result of an MFMA is read before it is complete",
    """An MFMA writes its result over several passes, and nothing stalls a reader, which may get old values. On gfx950,
    llc 22 pads a 16-pass XDL MFMA by one too few; the figure here is the manual's and later LLVM's.""",
    f"{_BOTH[:-1]}; LLVM pull request 222040.",
)
RESULT_OVERWRITE = Rule(
    "hazard/mfma-result-overwrite",
    "The result of an MFMA is overwritten before it is complete",
    "The MFMA's write may land last, and replace the newer value.",
    _BOTH,
)
RESULT_AS_INPUT = Rule(
    "hazard/mfma-result-as-input",
    "An MFMA takes an unfinished result as A, B, an index or a scale",
    "Only the accumulator input has a forwarding path.",
    _BOTH,
)
ACCUMULATOR = Rule(
    "hazard/mfma-accumulator",
    "An MFMA accumulates onto an unfinished result that is not forwarded",
    "A result is forwarded to C where the two are exactly the same registers, and the first MFMA is not too short.",
    _BOTH,
)
MIXED_ACCUMULATOR = Rule(
    "hazard/mfma-mixed-accumulator",
    "Two different MFMA opcodes accumulate into the same registers, close together",
    """The manuals promise forwarding between MFMAs with the same number of passes. A proposed change to LLVM says that
    it works only within one opcode, and asks for the distance of a partial overlap otherwise.""",
    "LLVM pull request 218363, which is not merged.",
    Doubt.UNCONFIRMED,
)
F32_TO_XDL = Rule(
    "hazard/f32-mfma-to-xdl-accumulator",
    "An XDL MFMA takes as C a part of the unfinished result of an f32 MFMA",
    """The CDNA 3 manual asks for a wait state for each pass of the first, and LLVM for none. The CDNA 4 manual asks for
    none either, so gfx950 is left out.""",
    'The CDNA 3 manual, "Dependency Resolution".',
    Doubt.ONLY_MANUAL,
)
ADDEND_OVERWRITE = Rule(
    "hazard/mfma-addend-overwrite",
    "The C input of an MFMA is overwritten while it is still being read",
    "The MFMA reads C pass by pass, so later passes may see the new value.",
    _BOTH,
)
MANUAL_MARGIN = Rule(
    "hazard/mfma-manual-margin",
    "A write after an MFMA is as far away as LLVM asks, and nearer than the manual asks",
    "For these two pairs the manual's table has a larger figure than LLVM uses.",
    f"{_MANUAL}.",
    Doubt.ONLY_MANUAL,
    optional=True,
)
DGEMM_TO_FMA = Rule(
    "hazard/f64-mfma-to-fma",
    "v_fma_f64 or v_fmac_f64 follows an f64 MFMA",
    "LLVM keeps these apart whatever their registers are.",
    LLVM,
)
BEHIND_PIPE = Rule(
    "hazard/covered-by-matrix-pipe",
    "A distance is too short by the count of wait states, and long enough only because an MFMA waits for the pipe",
    """The manuals count each instruction as one wait state. But an MFMA holds the matrix pipe for its passes, and the
    next one cannot issue before that, which here takes up the time that is missing. Only the MFMAs from the producer
    on count. The code stops being safe if one of them is moved, removed or made shorter. An ignore comment for the
    rule that it would then break silences this one too.""",
    f"{_MANUAL}, for the passes; LLVM 22's scheduling model, in which an MFMA occupies its unit for as many cycles.",
    Doubt.COVERED,
    routine=True,
)


def _addend(instruction: Instruction) -> int:
    """Not through `registers`, which packs its arguments: this runs for every pair in a chain of MFMAs."""
    addend = instruction.operand("vdst" if instruction.traits & traits.SPARSE else "src2")
    return 0 if addend is None else addend.registers


def _factors(instruction: Instruction) -> int:
    return instruction.registers(
        "src0", "src1", "scale_a", "scale_b", "src2" if instruction.traits & traits.SPARSE else ""
    )


def _is_chained(first: Instruction, second: Instruction) -> bool:
    return first.writes == _addend(second)


_OVERLAPS = Pairing("overlapping in part", lambda first, second: not _is_chained(first, second))
_SAME = Pairing("exactly the same registers", _is_chained)
_MIXED = Pairing(
    "the same registers with another opcode",
    lambda first, second: _is_chained(first, second) and first.opcode is not second.opcode,
)

_SUPERSEDES = Side("MFMA", "writes", "it", traits.MFMA, writes)
_XDL = Producer(Side("XDL MFMA", "writes", "its result", traits.XDL, writes), _SUPERSEDES)
_SGEMM = Producer(
    Side("f32 MFMA", "writes", "its result", traits.MFMA, writes, without=traits.XDL | traits.DGEMM), _SUPERSEDES
)
_DGEMM = Producer(Side("f64 MFMA", "writes", "its result", traits.DGEMM, writes), _SUPERSEDES)
_READS_ADDEND = Producer(Side("XDL MFMA", "reads", "C", traits.XDL, _addend))
_OCCUPIES = Producer(Side("f64 MFMA", "uses", "the f64 unit", traits.DGEMM, Always(DOUBLE_PRECISION_UNIT)))

_VALU_READS = Side("VALU", "reads", "it", traits.VALU, reads, without=traits.MFMA)
_MEMORY_READS = Side("memory instruction", "reads", "it", _MEMORY, reads)
_READS = Side("VALU or memory instruction", "reads", "it", traits.VALU | _MEMORY, reads, without=traits.MFMA)
_WRITES = Side("VALU or load", "writes", "it", traits.VALU | _MEMORY, writes, without=traits.MFMA)
_AS_FACTOR = Side("MFMA", "reads", "it as A or B", traits.MFMA, _factors)
_AS_ADDEND = Side("MFMA", "reads", "it as C", traits.MFMA, _addend)
_AS_XDL_ADDEND = Side("XDL MFMA", "reads", "it as C", traits.XDL, _addend)
_AS_OTHER_ADDEND = Side("f32 or f64 MFMA", "reads", "it as C", traits.MFMA, _addend, without=traits.XDL)

# Each generation has the first feature and lacks the second.
_Generation = tuple[Feature, Feature | None]
_ALL: _Generation = Feature.SOFTWARE_WAIT_STATES, None
_ONE_UNIT: _Generation = Feature.SOFTWARE_WAIT_STATES, Feature.SEPARATE_XDL
_TWO_UNITS: _Generation = Feature.SEPARATE_XDL, None
_TWO_FAST_UNITS: _Generation = Feature.SEPARATE_XDL, Feature.SLOWER_MATRIX_RESULTS
_FAST: _Generation = Feature.SOFTWARE_WAIT_STATES, Feature.SLOWER_MATRIX_RESULTS
_SLOW: _Generation = Feature.SLOWER_MATRIX_RESULTS, None


def _until_complete(producer: Producer, distances: dict[int, int], generation: _Generation) -> Iterator[Hazard]:
    for rule, consumer in ((RESULT_READ, _READS), (RESULT_OVERWRITE, _WRITES), (RESULT_AS_INPUT, _AS_FACTOR)):
        yield Hazard(rule, producer, consumer, distances, *generation)


def _unforwarded(
    producer: Producer, consumer: Side, distances: dict[int, int], generation: _Generation
) -> Iterator[Hazard]:
    yield Hazard(ACCUMULATOR, producer, consumer, distances, *generation, _OVERLAPS)
    yield Hazard(MIXED_ACCUMULATOR, producer, consumer, distances, *generation, _MIXED)


HAZARDS = (
    *_until_complete(_XDL, {2: 5, 4: 7, 8: 11, 16: 19}, _FAST),
    *_until_complete(_XDL, {2: 5, 4: 8, 8: 12, 16: 20}, _SLOW),
    *_until_complete(_SGEMM, {2: 4, 8: 10, 16: 18}, _TWO_UNITS),
    Hazard(RESULT_READ, _DGEMM, _VALU_READS, {4: 6, 8: 11, 16: 19}),
    Hazard(RESULT_READ, _DGEMM, _MEMORY_READS, {4: 9, 8: 18, 16: 18}),
    Hazard(RESULT_OVERWRITE, _DGEMM, _WRITES, {4: 6, 8: 11, 16: 11}),
    Hazard(RESULT_AS_INPUT, _DGEMM, _AS_FACTOR, {4: 6, 8: 11, 16: 19}),
    *_unforwarded(_XDL, _AS_XDL_ADDEND, {2: 2, 8: 8, 16: 16}, _ONE_UNIT),
    *_unforwarded(_XDL, _AS_OTHER_ADDEND, {2: 3, 8: 9, 16: 17}, _ONE_UNIT),
    *_unforwarded(_XDL, _AS_ADDEND, {2: 3, 4: 5, 8: 9, 16: 17}, _TWO_FAST_UNITS),
    *_unforwarded(_XDL, _AS_XDL_ADDEND, {2: 4, 4: 6, 8: 10, 16: 18}, _SLOW),
    *_unforwarded(_XDL, _AS_OTHER_ADDEND, {2: 3, 4: 6, 8: 10, 16: 18}, _SLOW),
    *_unforwarded(_SGEMM, _AS_OTHER_ADDEND, {2: 2, 8: 8, 16: 16}, _TWO_UNITS),
    Hazard(F32_TO_XDL, _SGEMM, _AS_XDL_ADDEND, {2: 2, 8: 8, 16: 16}, *_TWO_FAST_UNITS, _OVERLAPS),
    *_unforwarded(_DGEMM, _AS_OTHER_ADDEND, {4: 4, 8: 9, 16: 17}, _ALL),
    Hazard(ACCUMULATOR, _XDL, _AS_ADDEND, {2: 2}, *_TWO_UNITS, _SAME),
    Hazard(ACCUMULATOR, _SGEMM, _AS_ADDEND, {2: 2}, *_TWO_UNITS, _SAME),
    Hazard(ACCUMULATOR, _DGEMM, Side("f64 MFMA", "reads", "it as C", traits.DGEMM, _addend), {4: 4}, *_ALL, _SAME),
    Hazard(ADDEND_OVERWRITE, _READS_ADDEND, _WRITES, {2: 1, 4: 3, 8: 7, 16: 15}),
    Hazard(MANUAL_MARGIN, _READS_ADDEND, _WRITES, {8: 11, 16: 19}, *_ONE_UNIT),
    Hazard(MANUAL_MARGIN, _DGEMM, _WRITES, {16: 19}, *_SLOW),
    Hazard(DGEMM_TO_FMA, _OCCUPIES, Side("f64 FMA", "uses", "it", traits.FMA64, Always(DOUBLE_PRECISION_UNIT)), 2),
)
