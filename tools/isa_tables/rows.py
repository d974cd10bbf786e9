"""Finds the opcodes of a format, and puts together a row for each."""

from __future__ import annotations

import re
import sys

from tools.isa_tables import hints
from tools.isa_tables.llvm import Answer, Inquiry
from tools.isa_tables.modifiers import probe_modifiers
from tools.isa_tables.operands import OperandProbe, register_in
from tools.isa_tables.specimen import Specimen
from wavesmith.codec.catalogue import Opcodes
from wavesmith.codec.operands import SlotUse
from wavesmith.isa.layouts.schema import VECTOR_BASE, Format
from wavesmith.isa.opcodes import Row

Sample = tuple[Row, str]  # with an instruction of that row


def rows_at(opcodes: Opcodes, format: Format, op: int) -> Inquiry[list[Sample]]:
    start = format.match | format.op.put(op)
    if start & format.mask != format.match or format.op.get(start) != op:
        return []
    earlier = list(opcodes.layout.formats.values())[: list(opcodes.layout.formats).index(format.name)]
    plain = yield from _first_decodable(format, start, earlier)
    variants, selectors = [plain], 0
    masks = [format.modifiers[key].field.mask for key in hints.SELECTORS if key in format.modifiers]
    masks += [_returning_bit(format)] if "th.load" in format.modifiers else []
    for mask in masks:
        other = yield from _first_decodable(format, start | mask, earlier)
        if other and other.bits & mask and not selectors & mask and _differs(plain, other, mask, format):
            variants.append(other)
            selectors |= mask
    samples = []
    for variant in filter(None, variants):
        samples += yield from _describe(opcodes, Specimen(format, variant), selectors)
    return samples


def _returning_bit(format: Format) -> int:
    if "th.load" in format.modifiers:
        return format.modifiers["th.load"].field.put(1)
    return format.modifiers["glc"].field.mask if "glc" in format.modifiers else 0


def _belongs(bits: int, format: Format, earlier: list[Format]) -> bool:
    """DPP8 takes only two of the four codes that it matches."""
    rivals = (one for one in earlier if not one.mask >> 8 * format.size and bits & one.mask == one.match)
    return not any(not one.name.endswith("DPP8") or one.modifiers["fi"].field.get(bits) in (1, 2) for one in rivals)


def _differs(plain: Answer, other: Answer, mask: int, format: Format) -> bool:
    if not plain or plain.bits & mask:
        return True
    returns = "atomic" in plain.mnemonic and mask == _returning_bit(format)
    return (
        returns
        or "gds" in other.words[1]
        or other.mnemonic != plain.mnemonic
        or len(other.words[0]) != len(plain.words[0])
    )


def _first_decodable(format: Format, start: int, earlier: list[Format]) -> Inquiry[Answer]:
    sizes = [
        format.size + literal
        for literal in {"VOP2": (0, 4, 8), "VOPD": (0, 4), "SOPK": (0, 4), "SOP2": (0, 4)}.get(format.name, (0,))
    ]
    points = [
        start | bits for bits in dict.fromkeys(hints.starting_points(format)) if _belongs(start | bits, format, earlier)
    ]
    answers = yield [bits.to_bytes(size, "little") for size in sizes for bits in points]
    mask = format.mask | format.op.mask
    decoded = [one for one in answers if one and not one.complaint and not (one.bits ^ start) & mask]
    again = yield [one.text for one in decoded]
    return next(
        (one for one, back in zip(decoded, again, strict=True) if back and not (back.bits ^ start) & mask),
        decoded[0] if decoded else Answer(),
    )


def _locate(specimen: Specimen) -> Inquiry[tuple[dict[int, tuple[str, int, int]], int]]:
    """For each operand its place, with the mask and bits that put a sentinel there. Also all that can go together."""
    format, located, together = specimen.format, {}, specimen.bits
    for key in sorted(format.places, key=lambda key: key not in hints.ONLY_FOR):
        place = format.places[key]
        if not hints.allows(key, specimen.mnemonic) or place.field.mask >> 8 * specimen.size:
            continue
        number = hints.sentinel(format, key)
        choices = (
            [VECTOR_BASE + number, number]
            if place.field.width == 9
            else [number >> place.shift, *[5] * (key == "sdata")]
        )
        # A starting point may have the sentinel there already.
        if place.field.get(specimen.bits) == choices[0] and key.partition(".")[0] != "literal":
            number += 8
            choices = [choice + (8 >> place.shift) for choice in choices]
        mask = place.field.mask | place.present
        variants = [place.field.put(choice) | place.present for choice in choices]
        answers = yield [specimen.code(mask, bits) for bits in variants]
        again = yield [answer.text for answer in answers]
        # The disassembler prints some operands that the assembler refuses, so those that it takes come first.
        refused = [not back and "constant bus" not in back.complaint for back in again]
        for _, bits, answer in sorted(zip(refused, variants, answers, strict=True), key=lambda one: one[0]):
            before, after = specimen.operands, answer.words[0]
            changed = [at for at, text in enumerate(after) if before[at : at + 1] != [text]]
            if not specimen.is_kin(answer) or answer.complaint or not changed:
                continue
            index = next((at for at in changed if (register_in(after[at]) or "  ")[1] == number), changed[0])
            file = (register_in(after[index]) or ("v" if after[index].startswith("[") else "s"))[0]
            if index not in located and (file in "va") == bool(
                place.base or (place.field.get(bits) >= VECTOR_BASE and place.field.width == 9)
            ):
                located[index] = key, mask, bits
                if key.startswith("literal") and len(changed) == 2:  # both halves of a dual instruction show it
                    located[changed[1]] = located[index]
                if (len(changed) == 1 or key == "literal") and (yield from _settled(specimen, together & ~mask | bits)):
                    together = together & ~mask | bits
                break
    return located, together


def _settled(specimen: Specimen, bits: int) -> Inquiry[Specimen | None]:
    """The instruction with these bits, as llvm-mc assembles its text."""
    [printed] = yield [specimen.code(-1, bits)]
    [again] = yield [printed.text]
    return Specimen(specimen.format, again) if specimen.is_kin(again) else None


def _describe(opcodes: Opcodes, found: Specimen, selectors: int) -> Inquiry[list[Sample]]:
    format = found.format
    located, together = yield from _locate(found)
    specimen = yield from _settled(found, together)
    if specimen is None and not found.operands:  # such as v_nop_e64, which llvm-mc prints without its suffix
        spare = f"{found.bits & ~(format.mask | format.op.mask):x}"
        return [(Row(found.mnemonic, "", format.name, str(format.op.get(found.bits)), "", "", spare, *[""] * 5), "")]
    if specimen is None:
        if format.name.startswith("VOPD"):  # the disassembler takes many that do not exist
            return []
        print(f"{opcodes.target.name}: left out, since llvm-mc does not assemble it: {found.text({})}", file=sys.stderr)
        return []
    specs, taken, sizing, halves = [], 0, 0, 0
    for index in range(len(specimen.operands)):
        if index not in located:
            specs.append((yield from _fixed_operand(specimen, index, specs)))
            continue
        key, mask, bits = located[index]
        place = format.places[key]
        own = (yield from _settled(specimen, specimen.bits & ~mask | bits)) or specimen
        sharers = [at for at, (other, _, _) in located.items() if format.places[other].accumulator & place.accumulator]
        specs.append((yield from OperandProbe(opcodes, own, key, index, sharers).spec()))
        slot = opcodes.slot(format, specs[-1], SlotUse())
        taken |= slot.own_mask
        halves |= slot.half_mask
        sizing |= slot.mask & ~slot.own_mask
    modifiers = yield from probe_modifiers(opcodes.layout, specimen, taken, selectors, sizing)
    spare = (1 << 8 * format.size) - 1 & ~(
        format.mask | format.op.mask | taken | halves | sum(one.mask for one in modifiers)
    )
    flips = [1 << at for at in range(8 * format.size) if spare >> at & 1]
    unchanged, *answers = yield [specimen.code(-1, specimen.bits ^ flip) for flip in (0, *flips)]
    ignored = sum(flip for flip, answer in zip(flips, answers, strict=True) if answer.text == unchanged.text)
    if format.name.startswith("VOP3"):
        # Newer compilers put an inline 0 in the sources that an instruction does not have.
        ignored |= sum(mask for key in ("src1", "src2") if (mask := format.places[key].field.mask) & spare == mask)
    ignored |= hints.unused_bits(format, specimen.mnemonic) & spare
    defaults = specimen.bits & spare | sum(one.default for one in modifiers)
    columns = (
        " ".join(specs),
        " ".join(one.spec for one in modifiers),
        *(f"{bits:x}" * bool(bits) for bits in (defaults, ignored)),
    )
    return [
        (
            Row(specimen.mnemonic, "", format.name, str(format.op.get(specimen.bits)), *columns, "", "", "", ""),
            specimen.text({}),
        )
    ]


def _fixed_operand(specimen: Specimen, index: int, earlier: list[str]) -> Inquiry[str]:
    text = specimen.operands[index]
    name = "src2" if any(spec.startswith("src") for spec in earlier) else "sdst"
    if register_in(text) or not re.fullmatch(r"vcc(_lo)?|off|null", text):
        print(f"no place found for {text} in {specimen.text({})}", file=sys.stderr)
    [omitted] = yield [specimen.text({at: "" for at, other in enumerate(specimen.operands) if other == text})]
    return f"{name}(={text.removesuffix('_lo')})" + "?" * specimen.is_kin(omitted)
