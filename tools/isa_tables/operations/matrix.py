"""Matrix instructions. Each operand's type is its blocks, rows, columns and element, such as `2x32x4.f16`.

A sparse A is given as packed, and then `vdst` is C. Scales have a row for each row of A or column of B.
"""

from __future__ import annotations

import re

_NAME = re.compile(
    r"v_(?P<family>mfma|smfmac|wmma|swmmac)(?P<scale>_scale(?:16)?)?_(?P<result>[a-z0-9]+)"
    r"_(?P<m>\d+)x(?P<n>\d+)x(?P<k>\d+)(?:_(?P<blocks>\d+)b)?(?P<gap>_?)(?P<inputs>\w+)"
)
# The older names leave out the number of blocks. It follows from how many elements of A each of the 64 lanes holds.
_IN_A_LANE = {"f64": 1, "f32": 1, "f16": 4, "bf16": 2, "bf16_1k": 4, "i8": 4}


def operation_of(name: str) -> str | None:
    if (found := _NAME.fullmatch(name)) is None:
        return None
    m, n, k = (int(found[size]) for size in "mnk")
    blocks = int(found["blocks"] or 1) if found["gap"] else 64 * _IN_A_LANE[found["inputs"]] // (m * k)
    inputs = found["inputs"].removesuffix("_1k").split("_")
    d, c = ("bf16", "f32") if found["result"] == "bf16f32" else (found["result"],) * 2
    is_sparse = found["family"] in ("smfmac", "swmmac")
    parts = [
        f"matrix_multiply_add:{blocks}x{m}x{n}.{d}",
        f"src0:{blocks}x{m}x{k // 2 if is_sparse else k}.{inputs[0]}",
        f"src1:{blocks}x{k}x{n}.{inputs[-1]}",
        f"{'vdst' if is_sparse else 'src2'}:{blocks}x{m}x{n}.{c}",
    ]
    if is_sparse:
        parts.append(f"src2:1x{m}x{k // 2}.index")
    if found["scale"]:
        count = k // (16 if found["scale"].endswith("16") else 32)
        parts += [f"scale_a:1x{m}x{count}.scale", f"scale_b:1x{n}x{count}.scale"]
    return " ".join(parts)
