"""How the operands and modifiers of a vector instruction wrap its operation. This is worked out once for each."""

from __future__ import annotations

from functools import lru_cache
from typing import Final

from wavesmith.codec import Instruction
from wavesmith.codec.constants import inline_float
from wavesmith.isa import registers, traits
from wavesmith.isa.bit_fields import SELECTS, WHOLE, BitField, Unused
from wavesmith.isa.features import Feature
from wavesmith.isa.operand_kinds import Half, OperandKind
from wavesmith.isa.operations import Argument, Gap, Operation
from wavesmith.semantics.operations import VARIANTS, definition_of
from wavesmith.semantics.sources import Kind, Source, has_wide_bf16_constants, sources_of

_SELECTS: Final = list(SELECTS.values())
LOW, HIGH = SELECTS["WORD_0"], SELECTS["WORD_1"]
_SDWA_FIELDS: Final = ("src0_sel", "src1_sel", "dst_sel")
_PLACES: Final = {"src0": 0, "src1": 1, "src2": 2, "vdst": 3}  # in op_sel and its like


class Input:
    def __init__(
        self, sources: list[Source], is_mask: bool = False, cleared: int = 0, flipped: int = 0, is_joined: bool = False
    ) -> None:
        self.sources, self.is_mask = sources, is_mask
        self.cleared, self.flipped = cleared, flipped  # the sign bit, for abs and for neg
        self.is_joined = is_joined  # the sources are the two halves of one word


class Part:
    """One use of an operation. Packed and dual instructions have two."""

    def __init__(
        self,
        operation: Operation,
        inputs: list[Input],
        results: list[int],
        place: BitField,
        unused: Unused,
        has_flag: bool,
        is_clamped: bool,
    ) -> None:
        is_variant = operation.name in VARIANTS and not operation.has_floats
        self.operation, self.inputs = operation, inputs[:-1] if is_variant else inputs
        # None where `numeric` has it.
        self.definition = definition_of(operation, inputs[-1].sources[0].number if is_variant else 0)
        self.results = results  # registers
        self.place, self.unused = place, unused  # where in its register the result goes
        self.has_flag = has_flag  # the opcode writes a carry or the like to a lane mask
        self.is_clamped = is_clamped


class Plan:
    def __init__(self, instruction: Instruction, parts: list[Part], is_disputed: bool = False) -> None:
        self.instruction, self.parts = instruction, parts
        self.is_disputed = is_disputed  # the manuals and LLVM differ on its result, or none of them gives it

    @property
    def needs_machine(self) -> bool:
        """Words alone do not decide it: it takes floats, other lanes or the layout of memory."""
        sources = [source for part in self.parts for one in part.inputs for source in one.sources]
        is_numeric = any(part.definition is None for part in self.parts)
        return is_numeric or any(source.kind in (Kind.SHUFFLED, Kind.APERTURE) for source in sources)


@lru_cache(16_384)
def plan_of(instruction: Instruction) -> Plan | None:
    """None where the tables have no operation, or a field has a reserved value. Scalar floats are planned here too."""
    operation = instruction.opcode.operation
    if isinstance(operation, Gap) or instruction.fault:
        return None
    if instruction.traits & traits.SDWA:
        selects = [instruction.field(name) for name in _SDWA_FIELDS]
        if max(selects) >= len(_SELECTS) or instruction.field("dst_unused") >= len(Unused):
            return None
    if _has_unknown_form(instruction, operation):
        return None
    if operation.name == "move_words":  # each word of the result has a source of its own, and op_sel picks for both
        halves = [operation._replace(arguments=(argument,)) for argument in operation.arguments]
        parts = [_half_of_pair(instruction, half, bool(index), "op_sel") for index, half in enumerate(halves)]
    elif operation.is_paired:
        parts = [
            _half_of_pair(instruction, operation, False, "op_sel"),
            _half_of_pair(instruction, operation, True, "op_sel_hi"),
        ]
    elif operation.second:
        other = "vdst_y" if instruction.traits & traits.DUAL else "src0"  # of a swap
        parts = [_part(instruction, operation, "vdst"), _part(instruction, operation.second, other)]
    else:
        parts = [_part(instruction, operation, "vdst" if "vdst" in instruction.opcode.positions else "sdst")]
    if len(known := [part for part in parts if part]) < len(parts):
        return None
    return Plan(instruction, known, any(_is_disputed(instruction, part) for part in known))


def _has_unknown_form(instruction: Instruction, operation: Operation) -> bool:
    """Encodings offer these, but no manual says what they do."""
    opcode = instruction.opcode
    if operation.name in ("from_fp8_block", "from_bf8_block"):  # nor which scales the higher numbers pick
        return instruction.field("scale_sel") > 8
    if operation.is_paired:
        selects = [_SELECTS[instruction.field(name)] for name in _SDWA_FIELDS if name in opcode.modifiers.masks]
        signs = [any(slot.source_modifiers(instruction.bits)) for slot in opcode.slots]
        return any(select != WHOLE for select in selects) or any(signs)
    # The assembler takes a VGPR for the source of v_s_exp_f32 and its like, whose one result goes to an SGPR.
    has_one_result = "vdst" not in opcode.positions or not instruction.registers("vdst") & registers.VECTOR
    return has_one_result and not operation.result.is_mask and bool(instruction.reads & registers.VECTOR)


def _is_disputed(instruction: Instruction, part: Part) -> bool:
    """docs/emulation.md gives the sources of each."""
    operation, definition = part.operation, part.definition
    if definition is None:
        constants = [one.type for one in operation.arguments if _is_inline_float(instruction, one.name)]
        return "bf16" in constants and has_wide_bf16_constants(instruction)
    if part.is_clamped and definition.clamped and operation.name.startswith(("multiply", "dot")):
        return True
    if operation.is_paired and (instruction.field("neg_lo") or instruction.field("neg_hi")):
        return True
    return not operation.is_paired and any(
        one.part.width == 16 and _is_inline_float(instruction, one.name) for one in operation.arguments
    )


def _is_inline_float(instruction: Instruction, name: str) -> bool:
    operand = instruction.operand(name)
    return operand is not None and operand.kind is OperandKind.INLINE and inline_float(operand.value or 0) is not None


def _has_bit(instruction: Instruction, modifier: str, operand: str) -> bool:
    return operand in _PLACES and bool(instruction.field(modifier) >> _PLACES[operand] & 1)


def _half(instruction: Instruction, name: str) -> BitField:
    """Of a 16-bit operand. Its own text shows the half where registers have halves, and op_sel does elsewhere."""
    operand = instruction.operand(name)
    if operand is not None and operand.half:
        return HIGH if operand.half is Half.HIGH else LOW
    return HIGH if _has_bit(instruction, "op_sel", name) and not instruction.traits & traits.PACKED else LOW


def _selects_factors(instruction: Instruction, argument: Argument) -> bool:
    """An integer dot product, where it has op_sel, picks each half of its factors as a pair does."""
    is_factor = argument.type == "b32" and argument.name in ("src0", "src1")
    return is_factor and bool(instruction.traits & traits.DOT) and "op_sel_hi" in instruction.opcode.modifiers.masks


def _input(instruction: Instruction, argument: Argument) -> Input | None:
    if (sources := sources_of(instruction, argument)) is None:
        return None
    if instruction.traits & traits.DPP and argument.name == "src0":
        sources = [source.shuffled() for source in sources]
    if argument.is_mask or argument.is_raw or (position := instruction.opcode.positions.get(argument.name)) is None:
        return Input(sources, argument.is_mask)
    if _selects_factors(instruction, argument):
        halves = [HIGH if _has_bit(instruction, select, argument.name) else LOW for select in ("op_sel", "op_sel_hi")]
        if halves != [LOW, HIGH]:
            return Input([sources[0].narrowed(half) for half in halves], is_joined=True)
    has_sext, has_abs, has_neg = instruction.opcode.slots[position].source_modifiers(instruction.bits)
    part = _half(instruction, argument.name) if argument.part.offset + argument.part.width <= 16 else WHOLE
    if instruction.traits & traits.SDWA and argument.name != "vdst":
        part = _SELECTS[instruction.field(f"{argument.name}_sel")]._replace(is_signed=has_sext)
    elif argument.name == "vdst" and instruction.traits & traits.SDWA:
        part = WHOLE
    sign = 1 << min(argument.part.width, 32) - 1
    return Input([one.narrowed(part).narrowed(argument.part) for one in sources], False, sign * has_abs, sign * has_neg)


def _part(instruction: Instruction, operation: Operation, destination: str) -> Part | None:
    inputs = [one for argument in operation.arguments if (one := _input(instruction, argument))]
    if len(inputs) < len(operation.arguments):
        return None
    place, unused = WHOLE, Unused.PAD
    if "dst_sel" in instruction.opcode.modifiers.masks and destination == "vdst":
        place, unused = _SELECTS[instruction.field("dst_sel")], Unused(instruction.field("dst_unused"))
    elif operation.result.part.width == 16 and destination != "sdst" and _keeps_other_half(instruction):
        place, unused = _half(instruction, destination), Unused.PRESERVE
    results = [] if operation.result.is_mask else registers.members(instruction.registers(destination))
    has_flag = destination == "vdst" and bool(instruction.registers("sdst"))
    is_clamped = bool(instruction.field("clamp"))
    return Part(operation, inputs, results, place, unused, has_flag, is_clamped)


def _keeps_other_half(instruction: Instruction) -> bool:
    target = instruction.opcode.target
    zeroes = target is not None and target.has(Feature.ZEROED_HIGH_HALVES)
    return not zeroes or "op_sel" in instruction.opcode.modifiers.masks or bool(instruction.traits & traits.KEEPS_REST)


def _fills_pair(instruction: Instruction, argument: Argument) -> bool:
    """Whether the operand's low element stands for its high one too."""
    operand, target = instruction.operand(argument.name), instruction.opcode.target
    if operand is None or target is None:
        return False
    if argument.part.width == 32:
        return target.has(Feature.SPREAD_PACKED_SCALARS) and not operand.registers & registers.VECTOR
    has_select = "op_sel" in instruction.opcode.modifiers.masks
    return operand.kind is OperandKind.INLINE and not has_select and target.has(Feature.SPREAD_PACKED_CONSTANTS)


def _half_of_pair(instruction: Instruction, operation: Operation, is_high: bool, select: str) -> Part | None:
    """A pair is the halves of a register or, for 32-bit elements, two registers."""
    negate = "neg_hi" if is_high else "neg_lo"
    inputs, is_wide = [], operation.result.part.width == 32
    for argument in operation.arguments:
        if (sources := sources_of(instruction, argument, 2 if is_wide else 1)) is None:
            return None
        has_select = select in instruction.opcode.modifiers.masks and argument.name != "vdst"
        takes_high = _has_bit(instruction, select, argument.name) if has_select else is_high
        if _fills_pair(instruction, argument):
            takes_high = False
        source = sources[takes_high] if is_wide else sources[0].narrowed(HIGH if takes_high else LOW)
        if instruction.traits & traits.DPP and argument.name == "src0":
            source = source.shuffled()
        sign = _has_bit(instruction, negate, argument.name) << (31 if is_wide else 15)
        inputs.append(Input([source.narrowed(argument.part)], flipped=sign))
    results, place = registers.members(instruction.registers("vdst")), WHOLE
    if is_wide:
        results = [results[is_high]]
    else:
        place = HIGH if is_high else LOW
    return Part(operation, inputs, results, place, Unused.PAD, False, bool(instruction.field("clamp")))
