"""All that the bits of a matrix instruction decide: its registers, their layouts and formats, and its modifiers."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cache
from typing import Final, NamedTuple

import numpy as np

from wavesmith.codec import Instruction
from wavesmith.isa import registers, traits
from wavesmith.isa.bit_fields import BitField
from wavesmith.isa.features import Feature
from wavesmith.isa.operand_kinds import OperandKind
from wavesmith.isa.operations import Argument, Operation
from wavesmith.isa.targets import Target
from wavesmith.semantics.matrices import layouts
from wavesmith.semantics.matrices.layouts import Indices, Layout
from wavesmith.semantics.numeric import formats
from wavesmith.semantics.numeric.formats import Format
from wavesmith.semantics.sources import Source, sources_of


class UndefinedProductError(Exception):
    """The manuals give no result for these modifiers or operands."""


class Integer(NamedTuple):
    width: int
    is_signed: bool


Element = Format | Integer

_CHOSEN_FORMATS: Final = (formats.FP8, formats.BF8, formats.FP6, formats.BF6, formats.FP4)
_SCALE_FORMATS: Final = (formats.E8M0, formats.E5M3, formats.FP8)
_NAMED: Final[dict[str, Element]] = {
    **formats.FORMATS, "xf32": formats.F32, "f4": formats.FP4,
    "i8": Integer(8, True), "i32": Integer(32, True),
}  # fmt: skip


class Span(NamedTuple):
    first: int  # as a bit number in `isa.registers`
    length: int


class Items(NamedTuple):
    """Small numbers that accompany a factor, by block, row and column: its scales, or its sparse indices."""

    registers: Span
    words: Indices
    shifts: Indices
    mask: int


class Factor(NamedTuple):
    registers: Span
    words: Indices  # by block and row, as `Layout.words` gives them
    element: Element
    signs: tuple[int, ...]  # the bits to flip in each word of an element, or () for none
    scales: Items | None
    scale_format: Format
    reading: Hashable  # equal for factors that take the same values, before scales, from the same registers


class Sum(NamedTuple):
    """C or D. Its elements are handled in the order of their items and lanes."""

    registers: Span
    element: Element
    half: int | None  # where 16-bit elements have a register each, the half that they use


class Product(NamedTuple):
    """The rows of A are so ordered that the rows of the result come out as D holds them, wherever that can be."""

    a: Factor
    b: Factor
    c: Sum
    d: Sum
    order: Indices | None  # of the result's rows, where they need another
    indices: Items | None  # of a sparse A
    constant: list[Source] | None  # the words of each element of C, where that is no vector register
    takes_size_of_c: bool
    negates_c: bool
    clamps: bool
    is_reduced: bool  # xf32
    is_replicated: bool
    flushes: bool  # all denormals, whatever MODE says
    follows_denormal_mode: bool
    follows_overflow_mode: bool


class _Matrix(NamedTuple):
    blocks: int
    rows: int
    columns: int
    type: str


def _matrix(argument: Argument) -> _Matrix:
    """Such as `2x32x4.f16`."""
    shape, _, kind = argument.type.partition(".")
    blocks, rows, columns = map(int, shape.split("x"))
    return _Matrix(blocks, rows, columns, kind)


def operations_of(instruction: Instruction) -> int:
    """Its products and additions, or 0 if it is no matrix instruction. The zeros of a sparse A count too."""
    operation = instruction.opcode.operation
    if not isinstance(operation, Operation) or not instruction.traits & (traits.MFMA | traits.WMMA):
        return 0
    a, b = map(_matrix, operation.arguments[:2])
    return 2 * a.blocks * a.rows * b.rows * b.columns


def _span(instruction: Instruction, operand: str) -> Span:
    mask = instruction.registers(operand)
    return Span((mask & -mask).bit_length() - 1, mask.bit_count())


def _negates(instruction: Instruction, source: int, field: str = "neg_lo") -> bool:
    return bool((instruction.field(field) | instruction.field("neg")) >> source & 1)


def _element(instruction: Instruction, target: Target, kind: str, source: int) -> Element:
    if kind == "f8f6f4":
        fields = ("cbsz", "blgp") if instruction.traits & traits.MFMA else ("matrix_a_fmt", "matrix_b_fmt")
        return _chosen(instruction, fields[source], _CHOSEN_FORMATS)
    if kind.startswith("iu"):
        return Integer(int(kind[2:]), _negates(instruction, source))
    return formats.narrow_format(kind, target) if kind in formats.NARROW else _NAMED[kind]


def _chosen(instruction: Instruction, field: str, choices: tuple[Format, ...]) -> Format:
    if (number := instruction.field(field)) >= len(choices):
        raise UndefinedProductError(f"{field}:{number} names no format")
    return choices[number]


def _signs(instruction: Instruction, element: Element, source: int) -> tuple[int, ...]:
    if isinstance(element, Integer):
        return ()
    low, high = _negates(instruction, source), _negates(instruction, source, "neg_hi")
    signs = {16: (low << 15 | high << 31,), 32: (low << 31,), 64: (0, low << 31)}.get(element.width, ())
    return signs if any(signs) else ()


class _Arrangement(NamedTuple):
    a: Layout
    b: Layout
    rows: Indices  # of A, in the order in which to multiply them
    order: Indices | None


@cache
def _arrangement(
    target: Target, is_mfma: bool, a: _Matrix, b: _Matrix, bits: tuple[int, int], pattern: tuple[int, int, int]
) -> _Arrangement:
    wave, (cbsz, abid, blgp) = target.wave, pattern
    if is_mfma:
        first = layouts.with_block_broadcast(layouts.mfma_factor(a.blocks, a.rows, a.columns, bits[0]), cbsz, abid)
        second = layouts.with_lane_pattern(layouts.mfma_factor(b.blocks, b.columns, b.rows, bits[1]), blgp)
        result = layouts.mfma_sum(a.blocks, a.rows, bits[0])
    elif target.has(Feature.REPLICATED_MATRICES):
        first, second = (layouts.replicated_factor(wave, a.columns, is_a) for is_a in (True, False))
        result = layouts.replicated_sum(wave)
    else:
        runs = [layouts.wmma_run(a.columns, width, a.type == "f8f6f4") for width in bits]
        first = layouts.wmma_factor(wave, a.rows, a.columns, bits[0], runs[0])
        second = layouts.wmma_factor(wave, b.columns, b.rows, bits[1], runs[1] * b.rows // a.columns)
        result = layouts.wmma_sum(wave, a.rows)
    places = (result.item * wave + result.lane)[..., 0]
    rows = places[0].argsort()
    order = places[:, rows].ravel().argsort()
    return _Arrangement(first, second, rows, None if (np.diff(order) > 0).all() else order)


def _broadcasts(instruction: Instruction, a: _Matrix, is_sparse: bool) -> tuple[int, int, int]:
    """cbsz, abid and blgp, where they have their first meaning."""
    if is_sparse or a.type in ("f64", "f8f6f4"):
        return 0, 0, 0
    cbsz, abid, blgp = map(instruction.field, ("cbsz", "abid", "blgp"))
    if 1 << cbsz > a.blocks:
        raise UndefinedProductError(f"cbsz:{cbsz} spans {1 << cbsz} blocks, and the instruction has {a.blocks}")
    if cbsz and abid >> cbsz:
        raise UndefinedProductError(f"abid:{abid} is none of the {1 << cbsz} blocks that cbsz:{cbsz} spans")
    return cbsz, abid if cbsz else 0, blgp


def _items(span: Span, layout: Layout, bits: int, wave: int) -> Items:
    word, shift = np.divmod(layout.item * bits, 32)
    return Items(span, word * wave + layout.lane, shift, (1 << bits) - 1)


def _sparse_indices(instruction: Instruction, a: Layout, wave: int) -> Items:
    """They lie as the elements of A do. Where a register has room for several sets, a modifier picks one."""
    span, count = _span(instruction, "src2"), int(a.item.max()) + 1
    sets = 16 * span.length // count
    if instruction.traits & traits.MFMA:
        chosen = 0 if instruction.field("cbsz") & 3 else instruction.field("abid") % sets
    elif (chosen := instruction.field("index_key")) >= sets:
        raise UndefinedProductError(f"index_key:{chosen} picks a set of indices that src2 has no room for")
    return _items(span, a._replace(item=a.item + chosen * count), 2, wave)


def _scales(instruction: Instruction, argument: Argument, source: int, rows: Indices, wave: int) -> Items | None:
    operand, span, scales = instruction.operand(argument.name), _span(instruction, argument.name), _matrix(argument)
    if operand is not None and operand.value == 0:  # it stands for a scale of 1
        return None
    if instruction.traits & traits.MFMA:
        low, high = (instruction.field(name) >> source & 1 for name in ("op_sel", "op_sel_hi"))
        layout = layouts.mfma_scales(scales.rows, scales.columns, 2 * high + low)
    else:
        layout = layouts.wmma_scales(scales.rows, scales.columns, instruction.field(f"matrix_{'ab'[source]}_scale"))
    if operand is not None and operand.kind is OperandKind.SGPR:  # its low byte scales everything
        layout = Layout(np.zeros_like(layout.item), np.zeros_like(layout.lane))
    elif not instruction.registers(argument.name) & registers.VECTOR:
        raise UndefinedProductError(f"the manuals define {argument.name} only as a VGPR, an SGPR or 0")
    return _items(span, Layout(layout.item[:, rows], layout.lane[:, rows]), 8, wave)


def _constant(instruction: Instruction, kind: str, element: Element) -> list[Source]:
    sources = sources_of(instruction, Argument("src2", BitField(0, element.width), kind))
    if sources is None:
        raise UndefinedProductError("the manuals give no result for this C")
    return sources


def plan_of(instruction: Instruction, operation: Operation) -> Product:
    target = instruction.opcode.target
    assert target is not None
    arguments = {argument.name: argument for argument in operation.arguments}
    is_sparse, is_mfma, wave = "vdst" in arguments, bool(instruction.traits & traits.MFMA), target.wave
    addend = "vdst" if is_sparse else "src2"
    a, b, c, d = map(_matrix, (arguments["src0"], arguments["src1"], arguments[addend], operation.result))
    elements = _element(instruction, target, a.type, 0), _element(instruction, target, b.type, 1)
    widths = elements[0].width, elements[1].width
    arranged = _arrangement(target, is_mfma, a, b, widths, _broadcasts(instruction, a, is_sparse))
    first = Layout(arranged.a.item[:, arranged.rows], arranged.a.lane[:, arranged.rows])

    def factor(source: int, layout: Layout, rows: Indices) -> Factor:
        element, scale = elements[source], arguments.get(f"scale_{'ab'[source]}")
        span, words = _span(instruction, f"src{source}"), layout.words(element.width, wave)
        signs = _signs(instruction, element, source)
        return Factor(
            span,
            words,
            element,
            signs,
            _scales(instruction, scale, source, rows, wave) if scale else None,
            _chosen(instruction, f"matrix_{'ab'[source]}_scale_fmt", _SCALE_FORMATS),
            (span, wave, words.shape, words.tobytes(), element, signs, source, a.type),
        )

    is_replicated = not is_mfma and target.has(Feature.REPLICATED_MATRICES)
    half = instruction.field("op_sel") >> 2 & 1 if is_replicated and _NAMED[d.type].width == 16 else None
    written = Span(
        _span(instruction, "vdst").first,
        d.blocks * d.rows * d.columns * (32 if is_replicated else _NAMED[d.type].width) // (32 * wave),
    )
    is_float, is_narrow = isinstance(elements[0], Format), widths[0] < 32
    is_vector = instruction.registers(addend) & registers.VECTOR
    return Product(
        factor(0, first, arranged.rows),
        factor(1, arranged.b, np.arange(b.columns)),
        Sum(_span(instruction, addend), _NAMED[c.type], half),
        Sum(written, _NAMED[d.type], half),
        arranged.order,
        _sparse_indices(instruction, first, wave) if is_sparse else None,
        None if is_vector else _constant(instruction, c.type, _NAMED[c.type]),
        takes_size_of_c=is_float and bool(instruction.field("neg_hi") & 4),
        negates_c=is_float and _negates(instruction, 2),
        clamps=bool(instruction.field("clamp")),
        is_reduced=a.type == "xf32",
        is_replicated=is_replicated,
        flushes=is_mfma and is_float and is_narrow and not target.has(Feature.MFMA_DENORMALS),
        follows_denormal_mode=is_mfma and a.type == "f32",
        follows_overflow_mode=d.type == "f16"
        or (target.has(Feature.MATRIX_SATURATION) and (is_narrow or (is_mfma and widths[0] == 32))),
    )
