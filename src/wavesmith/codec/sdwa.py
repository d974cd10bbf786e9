"""An instruction in its SDWA form, open to changes of its operands and selects."""

from __future__ import annotations

import re

from wavesmith.codec.codec import Codec
from wavesmith.codec.instruction import Instruction
from wavesmith.errors import StatementError
from wavesmith.isa import traits
from wavesmith.isa.bit_fields import SELECTS, BitField, select_for

_SELECT = re.compile(r" (\w+_sel|dst_unused):(\w+)")
_SIGN_EXTENDED = re.compile(r"sext\((.*)\)")
_FLOAT_MODIFIERS = re.compile(r"(-?\|?).*?(\|?)")


class SdwaForm:
    def __init__(self, instruction: Instruction, codec: Codec) -> None:
        self._codec = codec
        self.name = f"{instruction.opcode.base}_sdwa"
        self.operands = {operand.name: operand.text for operand in instruction.operands}
        modifiers = instruction.modifiers
        self._others, self.selects = _SELECT.sub("", modifiers), dict(_SELECT.findall(modifiers))

    def field_of(self, source: str) -> BitField:
        is_signed = _SIGN_EXTENDED.fullmatch(self.operands[source]) is not None
        return SELECTS[self.selects.get(f"{source}_sel", "DWORD")]._replace(is_signed=is_signed)

    def set_source(self, source: str, register: str, field: BitField) -> bool:
        """Any neg and abs stay, since they apply after the select. False if no select gives the field."""
        if (select := select_for(field)) is None:
            return False
        signs = _FLOAT_MODIFIERS.fullmatch(self.operands[source])
        assert signs
        register = f"{signs[1]}{register}{signs[2]}"
        self.operands[source] = f"sext({register})" if field.is_signed else register
        self.selects[f"{source}_sel"] = select
        return True

    def set_destination(self, register: str, select: str) -> None:
        self.operands["vdst"] = register
        self.selects |= {"dst_sel": select, "dst_unused": "UNUSED_PAD"}

    def keep_high_half(self) -> None:
        self.selects |= {"dst_sel": "WORD_0", "dst_unused": "UNUSED_PRESERVE"}

    def assembled(self) -> Instruction | None:
        """None where the target has no such instruction. The assembler knows all the reasons why it may not."""
        # The assembler's default for dst_unused would make the result look as if it read its destination.
        for defaults in ({"dst_sel": "DWORD", "dst_unused": "UNUSED_PAD"}, {}):
            selects = defaults | self.selects
            order = [name for name in ("dst_sel", "dst_unused", "src0_sel", "src1_sel") if name in selects]
            text = f"{self.name} {', '.join(self.operands.values())}{self._others}"
            try:
                instruction = self._codec.parse(text + "".join(f" {name}:{selects[name]}" for name in order))[0]
            except StatementError:
                continue
            return instruction if instruction.traits & traits.SDWA else None
        return None
