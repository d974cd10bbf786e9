"""The rows of formats that only spell another's operands in a new way. Varying one field at a time cannot find them."""

from __future__ import annotations

import re

from wavesmith.isa.features import Feature
from wavesmith.isa.layouts import layout_of
from wavesmith.isa.layouts.schema import Field
from wavesmith.isa.opcodes import Row
from wavesmith.isa.processors import Processor

FORMATS = ("MIMG_LIST", "SCRATCH_BARE", "EXP_COMPRESSED")


def with_derived(row: Row, processor: Processor) -> list[Row]:
    """The row, and those that follow from it."""
    layout = layout_of(processor)
    names = [name for name in layout.formats if name.startswith(FORMATS) and name.partition("_")[0] == row.format]
    if not names or "resinfo" in row.mnemonic:  # which has one register as its address
        return [row]
    if row.format == "SCRATCH":
        # llvm-mc takes the loads into LDS with no address on all of gfx10.
        if Feature.SCRATCH_WITHOUT_ADDRESS not in processor.features and "lds!" not in row.modifiers:
            return [row]
        operands = re.sub(r"([vs]addr)\(.*?\)", r"\1(=off)", row.operands)
        unused = int(row.ignored or "0", 16) | layout.formats["SCRATCH"].places["vaddr"].field.mask
        return [row._replace(format=names[0], operands=operands, ignored=f"{unused:x}"), row]
    if row.format == "EXP":
        return [row, _compressed_export(row)]
    return [row, *(row._replace(format=name) for name in names)]


def _compressed_export(plain: Row) -> Row:
    """Its operands share their fields in pairs, so they cannot be varied one by one."""
    return plain._replace(
        format="EXP_COMPRESSED",
        operands=re.sub(r"(src[13]\(v,1)", r"\1,repeat", plain.operands),
        modifiers="done compr! vm",
        defaults="400",
        ignored=f"{int(plain.ignored, 16) | Field(48, 63).mask:x}",
    )


def short_duals(rows: list[Row]) -> list[Row]:
    """With a bf16 dot product as the first half, llvm-mc takes the long form if it can, which hides the short one."""
    known = {row.mnemonic for row in rows if row.format == "VOPD"}
    twins = (
        row._replace(
            mnemonic=row.mnemonic.replace("_f16::", "_bf16::"),
            op=str(int(row.op) + (1 << 5)),  # the next opcode of the first half
            operands=row.operands.replace(",2f16", ",2bf16", 1),
        )
        for row in rows
        if row.format == "VOPD" and row.mnemonic.startswith("v_dual_dot2acc_f32_f16::")
    )
    return [row for row in twins if row.mnemonic not in known]
