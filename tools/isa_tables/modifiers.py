"""Finds out which of its format's modifiers an opcode has, and their default values."""

from __future__ import annotations

import re
from typing import NamedTuple

from tools.isa_tables import hints
from tools.isa_tables.llvm import Inquiry
from tools.isa_tables.specimen import Specimen
from wavesmith.codec.modifiers import ModifierSyntax, syntax_for
from wavesmith.isa.layouts.schema import Layout, Modifier


class Found(NamedTuple):
    spec: str
    mask: int
    default: int


def probe_modifiers(
    layout: Layout, specimen: Specimen, taken: int, selectors: int, sizing: int
) -> Inquiry[list[Found]]:
    """`taken` are the operands' bits, `selectors` those that tell rows apart, and `sizing` those that set widths."""
    found: dict[str, Found] = {}
    modifiers = specimen.format.modifiers
    for key in sorted(modifiers, key=lambda key: key not in hints.ONLY_FOR):
        modifier = modifiers[key]
        if not hints.allows(key, specimen.mnemonic) or any(modifiers[one].keyword == modifier.keyword for one in found):
            continue
        if key == "th.returning" and not any("RETURN" in word for word in specimen.modifiers):
            continue
        if key == "dim" and any(word.startswith("dim:") for word in specimen.modifiers):
            found[key] = Found("dim!", modifier.field.mask, 0)
            continue
        if modifier.field.mask & selectors and modifier.field.width == 1:
            if modifier.keyword in specimen.modifiers:
                found[key] = Found(key + "!", modifier.field.mask, modifier.field.mask)
            continue
        if modifier.style == "array":
            spec = yield from _array(specimen, key, modifier, taken)
        else:
            spec = None if modifier.field.mask & taken else (yield from _plain(layout, specimen, key, modifier))
        if spec:
            found[key] = yield from _default(specimen, spec, syntax_for(layout, specimen.format, spec), sizing)
            taken |= found[key].mask
    return [found[key] for key in modifiers if key in found]


def _plain(layout: Layout, specimen: Specimen, key: str, modifier: Modifier) -> Inquiry[str | None]:
    field, setting = modifier.field, syntax_for(layout, specimen.format, key)
    named = list(modifier.names)
    values = named[:: len(named) // 9 + 1] or [1 << min(at, field.width - 1) for at in (0, 1, field.width - 1)]
    if key == "dpp_ctrl":  # 64-bit operations take only the broadcasts
        [answer] = yield [re.sub(r"row_(share|newbcast):\d+", "row_shl:1", specimen.text({}))]
        return key if specimen.is_kin(answer) else None
    if key == "dmask" and any(word.startswith("dmask:") for word in specimen.modifiers):
        return key
    variants = [field.put(value) for value in values]
    answers = yield from specimen.both_ways([specimen.code(field.mask, bits) for bits in variants])
    agreeing = [setting.show(bits) in answer.words[1] for bits, answer in zip(variants, answers, strict=True)]
    if modifier.keyword in ("th", "index_key"):  # the default is not printed, and not every value is legal alone
        return key if agreeing[1] and (key != "index_key" or agreeing[-1]) else None
    return key if any(agreeing) else None


def _array(specimen: Specimen, key: str, modifier: Modifier, taken: int) -> Inquiry[str | None]:
    field = modifier.field
    free = [at for at in range(field.width) if not field.put(1 << at) & taken]
    cleared = field.mask & ~taken
    candidates = [specimen.code(cleared, field.put(1 << at)) for at in free]
    # Bits that have no element may have to be set, so let llvm-mc put them right.
    printed = yield candidates
    again = yield [answer.text for answer in printed]
    elements: dict[int, str] = {}
    length = 0
    for at, answer, back in zip(free, printed, again, strict=True):
        lists = [word for word in answer.words[1] if word.startswith(f"{modifier.keyword}:[")]
        if lists and specimen.is_kin(back) and back.bits & field.put(1 << at) and lists[0].count("1") == 1:
            values = lists[0].partition("[")[2].rstrip("]").split(",")
            elements[values.index("1")], length = str(at), len(values)
    return f"{key}={''.join(elements.get(at, '-') for at in range(length))}" if elements else None


def _default(specimen: Specimen, spec: str, setting: ModifierSyntax, sizing: int) -> Inquiry[Found]:
    if setting.mask & sizing and not spec.startswith("op_sel"):
        return Found(spec, setting.mask, 0)
    written = [word for word in specimen.modifiers if word.partition(":")[0] in setting.keywords]
    if not written:
        return Found(spec, setting.mask, specimen.bits & setting.mask)
    if spec.startswith("op_sel") and specimen.mnemonic.startswith("v_cvt_pk_f16_"):  # without it, the short form fits
        return Found(spec, setting.mask, 0)
    [without] = yield [specimen.text({}, without=written[0])]
    if specimen.is_kin(without) and spec != "th.returning":
        return Found(spec, setting.mask, without.bits & setting.mask)
    return Found(spec + "!", setting.mask, 0)
