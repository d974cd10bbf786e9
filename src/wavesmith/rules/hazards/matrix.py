"""CDNA's hazards after an MFMA. XDL, SGEMM and DGEMM are the manuals' names for its three kinds."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.isa.wait_states import WaitStates
from wavesmith.rules.hazards.row import (
    DOUBLE_PRECISION_UNIT,
    Always,
    Figures,
    Hazard,
    Pairing,
    Producer,
    Side,
    addend,
    factors,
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


def _is_chained(first: Instruction, second: Instruction) -> bool:
    return first.writes == addend(second)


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
_OCCUPIES = Producer(Side("f64 MFMA", "uses", "the f64 unit", traits.DGEMM, Always(DOUBLE_PRECISION_UNIT)))

_VALU_READS = Side("VALU", "reads", "it", traits.VALU, reads, without=traits.MFMA)
_MEMORY_READS = Side("memory instruction", "reads", "it", _MEMORY, reads)
_WRITES = Side("VALU or load", "writes", "it", traits.VALU | _MEMORY, writes, without=traits.MFMA)
_AS_FACTOR = Side("MFMA", "reads", "it as A or B", traits.MFMA, factors)
_AS_ADDEND = Side("MFMA", "reads", "it as C", traits.MFMA, addend)
_AS_XDL_ADDEND = Side("XDL MFMA", "reads", "it as C", traits.XDL, addend)
_AS_OTHER_ADDEND = Side("f32 or f64 MFMA", "reads", "it as C", traits.MFMA, addend, without=traits.XDL)
_AS_DGEMM_ADDEND = Side("f64 MFMA", "reads", "it as C", traits.DGEMM, addend)
_FMA = Side("f64 FMA", "uses", "it", traits.FMA64, Always(DOUBLE_PRECISION_UNIT))


def _column(kind: str, name: str) -> Callable[[WaitStates], Figures]:
    return lambda table: {passes: getattr(after, name) for passes, after in getattr(table, kind).items()}


def _after(kind: str, result: Producer, chained: Side) -> Iterator[Hazard]:
    """A row for each column of `AfterMfma`. `kind` names the part of the table, and `result` has such MFMAs."""
    reads_c = Producer(Side(result.side.noun, "reads", "C", result.side.traits, addend, without=result.side.without))
    for rule, producer, consumer, pairing, name in (
        (RESULT_READ, result, _VALU_READS, None, "valu_read"),
        (RESULT_READ, result, _MEMORY_READS, None, "memory_read"),
        (RESULT_OVERWRITE, result, _WRITES, None, "overwrite"),
        (RESULT_AS_INPUT, result, _AS_FACTOR, None, "factor"),
        (ACCUMULATOR, result, _AS_XDL_ADDEND, _OVERLAPS, "xdl_addend"),
        (ACCUMULATOR, result, _AS_OTHER_ADDEND, _OVERLAPS, "other_addend"),
        (ACCUMULATOR, result, chained, _SAME, "same_addend"),
        (MIXED_ACCUMULATOR, result, _AS_XDL_ADDEND, _MIXED, "xdl_addend"),
        (MIXED_ACCUMULATOR, result, _AS_OTHER_ADDEND, _MIXED, "other_addend"),
        (F32_TO_XDL, result, _AS_XDL_ADDEND, _OVERLAPS, "manual_xdl_addend"),
        (ADDEND_OVERWRITE, reads_c, _WRITES, None, "addend_overwrite"),
        (MANUAL_MARGIN, reads_c, _WRITES, None, "manual_addend_overwrite"),
        (MANUAL_MARGIN, result, _WRITES, None, "manual_overwrite"),
    ):
        yield Hazard(rule, producer, consumer, _column(kind, name), pairing=pairing)


HAZARDS = (
    *_after("xdl", _XDL, _AS_ADDEND),
    *_after("sgemm", _SGEMM, _AS_ADDEND),
    *_after("dgemm", _DGEMM, _AS_DGEMM_ADDEND),
    Hazard(DGEMM_TO_FMA, _OCCUPIES, _FMA, lambda table: table.dgemm_to_fma),
)
