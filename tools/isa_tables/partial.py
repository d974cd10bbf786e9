"""The tables of partial targets. They hold the fp8 conversions and no more."""

from __future__ import annotations

import re

from wavesmith.isa.opcodes import Row
from wavesmith.isa.processors import Processor

MODEL = "gfx1200"  # whose encodings they share
_KEPT = r"v_cvt_(pk_)?f32_(fp8|bf8)|v_cvt_(pk|sr)_(fp8|bf8)_f32"
# Where the op differs, as the LLVM in Triton 3.9 encodes it.
_OPS = {
    "gfx1310": {
        "v_cvt_pk_fp8_f32": 0x37A,
        "v_cvt_pk_bf8_f32": 0x37B,
        "v_cvt_sr_fp8_f32": 0x337,
        "v_cvt_sr_bf8_f32": 0x338,
    }
}


def conversion_rows(model: list[Row], processor: Processor) -> list[Row]:
    ops = _OPS.get(processor.name, {})
    kept = [row for row in model if re.match(_KEPT, row.mnemonic) and "DPP" not in row.format]
    return [row._replace(op=str(ops.get(row.mnemonic, row.op))) for row in kept]
