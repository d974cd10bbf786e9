"""What probing cannot find out by itself, and corrections to what it finds."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import product

from wavesmith.isa.layouts.schema import VECTOR_BASE, Format

# The register that each operand gets in probes. Tuples that start at these do not overlap.
SENTINELS = {
    "vdst": 64, "sdst": 64, "sdata": 64, "sdst.carry": 56, "src0": 16, "src1": 32, "src2": 96,
    "vaddr": 16, "sbase": 16, "vdata": 32, "vdata1": 48, "srsrc": 40, "ssamp": 72, "soffset": 84, "saddr": 88,
    "scale_a": 8, "scale_b": 12, "simm16": 3, "offset": 4, "literal": 0x1234,
}  # fmt: skip

# Places and modifiers that only these mnemonics have. They win over the others of their name.
ONLY_FOR = {
    "vdata.gws": r"ds_gws_",
    "lds.store": r"buffer_store_lds",
    "offset.swizzle": r"ds_swizzle",
    "offset.buffer": r"s_buffer_|s_atc_probe_buffer",
}

# Flags that can make another row of an opcode: it has other operands with the flag, or needs it.
SELECTORS = ("glc", "lds", "gds")

# Values without which some opcodes do not decode, or hide an operand.
_STARTING_VALUES = {"idxen": 1, "dmask": 1, "dpp_ctrl": 0x151, "dst_sel": 6}

_INLINE_ZERO = 128

# Ways to guess an older name from a current one. The names in other targets' tables are tried too.
_RENAMES = (
    (r"^(v_s?mfmac?_\w+?x\d+)(?:_\d+b)?_(\w+)$", r"\1\2"),
    (r"^(v_mfma_\w+?x\d+)(?:_\d+b)?_bf16$", r"\1bf16_1k"),
    (r"^(v_mfma_\w+?x\d+)(?:_\d+b)?_bf16$", r"\1_bf16_1k"),
    (r"^(v_mfma_\w+?x\d+)_\d+b_(\w+)$", r"\1_\2"),
    (r"^(v_smfmac_\w+?x\d+)_([bf][fp]8)_(\w+)$", r"\1\2\3"),
    (r"_b32$", ""),
)


def allows(key: str, mnemonic: str) -> bool:
    return re.match(ONLY_FOR.get(key, ""), mnemonic) is not None


def starting_points(format: Format) -> Iterator[int]:
    """Bits to try under each op until one decodes."""
    bits = sum(
        format.modifiers[key].field.put(value) for key, value in _STARTING_VALUES.items() if key in format.modifiers
    )
    bits |= sum(place.field.put(place.absent_code or 0) for place in format.places.values())
    sources = [place.field for place in format.places.values() if place.field.width == 9]
    extras = [0, format.modifiers["op_sel_hi"].field.mask] if "op_sel_hi" in format.modifiers else [0]
    for extra, *choice in product(extras, *[(VECTOR_BASE, 0, _INLINE_ZERO)] * len(sources)):
        yield bits | extra | sum(field.put(code) for field, code in zip(sources, choice, strict=True))
    yield 0
    if "dmask" in format.modifiers:  # compare-and-swap has two channels of data
        yield bits | format.modifiers["dmask"].field.put(3)


def takes_no_source_modifiers(format: Format, mnemonic: str) -> bool:
    """The conversions from fp8 and bf8 have the bits for sext, abs and neg, and the hardware does not allow them."""
    return "SDWA" in format.name and re.match(r"v_cvt_(pk_)?f32_(fp8|bf8)_", mnemonic) is not None


def older_names(mnemonic: str) -> set[str]:
    return {re.sub(pattern, replacement, mnemonic) for pattern, replacement in _RENAMES}
