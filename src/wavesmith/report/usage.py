"""The two formats of `wavesmith info`."""

from __future__ import annotations

import json

from wavesmith.analysis.usage import RegisterCount, Usage
from wavesmith.report.tally import counted
from wavesmith.report.terminal import printable

_CAUSES = {"hardware": "the hardware", "vgprs": "vector registers", "sgprs": "SGPRs", "lds": "LDS"}
_DIALECTS = {
    "FNUZ": "FNUZ, in which 0x40 is 1.0; other GPUs read the same bytes as OCP, and take that for 2.0",
    "OCP": "OCP, in which 0x40 is 2.0; gfx942 reads the same bytes as FNUZ, and takes that for 1.0",
}


def as_json(usage: Usage) -> str:
    return json.dumps(
        {name: one._asdict() if isinstance(one, RegisterCount) else one for name, one in usage._asdict().items()}
    )


def as_text(usage: Usage) -> str:
    files = {"VGPRs": usage.vgprs, "AGPRs": usage.agprs, "SGPRs": usage.sgprs}
    rows = {
        name: f"{used} used" + ("" if declared is None else f", {declared} declared")
        for name, (declared, used) in files.items()
        if used or declared or name != "AGPRs"
    }
    if usage.occupancy is None:
        rows["occupancy"] = "unknown without a descriptor"
    else:
        causes = " and ".join(_CAUSES.get(name, name) for name in usage.limited_by)
        rows["LDS"] = f"{usage.lds:,} bytes a workgroup"
        rows["scratch"] = f"{usage.scratch:,} bytes a lane"
        rows["occupancy"] = f"{counted(usage.occupancy, 'wave')} a SIMD, limited by {causes}"
    mix = sorted(usage.mix.items(), key=lambda item: -item[1])
    rows["instructions"] = f"{usage.instructions:,}: " + ", ".join(f"{count:,} {kind}" for kind, count in mix if count)
    rows["s_nop"] = counted(usage.nop_wait_states, "wait state")
    if usage.fp8:
        rows["fp8"] = _DIALECTS[usage.fp8]
    name = f"{usage.kernel} in {usage.file}" if usage.kernel else usage.file
    heading = printable(f"{name} ({usage.target}, wave{usage.wave})")
    return "\n".join([heading, *(f"  {label:14}{text}" for label, text in rows.items())])
