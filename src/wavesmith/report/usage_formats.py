"""The two formats of `wavesmith info`."""

from __future__ import annotations

import json
from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

from wavesmith.analysis.allocation import NextStep, Ranges, Saving, Unused
from wavesmith.isa.features import Feature
from wavesmith.isa.registers import range_name
from wavesmith.isa.targets import target_named
from wavesmith.report.finding import Site
from wavesmith.report.tally import counted
from wavesmith.report.terminal import printable
from wavesmith.report.usage import Loop, Peak, Usage

_CAUSES = {"hardware": "the hardware", "vgprs": "vector registers", "sgprs": "SGPRs", "lds": "LDS"}
_NOUNS = {"vgprs": "VGPR", "agprs": "AGPR", "sgprs": "SGPR", "lds": "LDS byte"}
_MOST_LOOPS, _MOST_RANGES, _DEEPEST_INDENT = 10, 12, 6
_DIALECTS = {
    "FNUZ": "FNUZ, in which 0x40 is 1.0; other GPUs read the same bytes as OCP, and take that for 2.0",
    "OCP": "OCP, in which 0x40 is 2.0; gfx942 reads the same bytes as FNUZ, and takes that for 1.0",
}


def as_json(usage: Usage) -> str:
    return json.dumps(_plain(usage))


def _plain(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        return {name: _plain(one) for name, one in value._asdict().items()}
    return [*map(_plain, value)] if isinstance(value, tuple) else value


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
    if usage.next_step:
        rows["next step"] = _next_step(usage, usage.next_step)
    rows["peak"] = "\n".join(
        [_peak(usage.vector_peak, "vector register", usage.file), _peak(usage.scalar_peak, "SGPR", usage.file)]
    )
    if usage.unused:
        rows |= _unused(usage.unused)
    rows["instructions"] = f"{usage.instructions:,}: {_mix(usage.mix)}"
    rows["s_nop"] = counted(usage.nop_wait_states, "wait state")
    if usage.fp8:
        rows["fp8"] = _DIALECTS[usage.fp8]
    if usage.loops:
        rows["loops"] = _loops(usage)
    name = f"{usage.kernel} in {usage.file}" if usage.kernel else usage.file
    heading = printable(f"{name} ({usage.target}, wave{usage.wave})")
    lines = [pair for label, text in rows.items() for pair in zip_longest([label], text.split("\n"), fillvalue="")]
    return "\n".join([heading, *(f"  {label:14}{text}" for label, text in lines)])


def _mix(mix: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {kind}" for kind, count in sorted(mix.items(), key=lambda item: -item[1]) if count)


def _next_step(usage: Usage, step: NextStep) -> str:
    # Where both kinds lie in one file, either may go.
    is_shared = bool(usage.agprs.used) and target_named(usage.target).has(Feature.UNIFIED_VECTOR_FILE)
    parts = [
        counted(one.fewer, "vector register" if is_shared and one.resource == "vgprs" else _NOUNS[one.resource])
        for one in step.savings
        if one.resource in _NOUNS
    ]
    verb = "gives" if len(parts) == 1 and step.savings[0].fewer == 1 else "give"
    return "\n".join([f"{' and '.join(parts)} fewer {verb} {step.waves} waves", *map(_saving, step.savings)])


def _saving(saving: Saving) -> str:
    change = f"from {saving.now:,} to {saving.at_most:,}"
    if saving.setting is None:
        return f"  {_NOUNS[saving.resource]}s {change}, by the descriptor's count, which is rounded up"
    return f"  {saving.setting} {change}" + " for the AGPRs" * (saving.resource == "agprs")


def _peak(peak: Peak, noun: str, file: str) -> str:
    return f"{counted(peak.live, noun)} live" + f" after {_span(peak.site, peak.site, file)}" * bool(peak.live)


def _span(first: Site, last: Site, file: str) -> str:
    """In the innermost macro or file that holds both, with the line of the main file that leads there."""
    if first.line is None:
        return f"{first.address:#x}" + f" to {last.address:#x}" * (last.address != first.address)
    starts, ends = (
        [*((use.file, use.line) for use in reversed(one.uses)), (one.file, one.line)] for one in (first, last)
    )
    pairs = list(zip(starts, ends, strict=False))
    level = next((level for level, (start, end) in enumerate(pairs) if start != end), len(pairs) - 1)
    (own_file, start), (_, end) = pairs[level]
    text = f"line {start}" if start == end else f"lines {start} to {end}"
    return text + f" of {printable(own_file)}" * (own_file != file) + f" (from line {starts[0][1]})" * bool(level)


def _unused(unused: Unused) -> dict[str, str]:
    files = {"VGPRs": unused.vgprs, "AGPRs": unused.agprs, "SGPRs": unused.sgprs}
    lines = [_ranges(file, ranges) for file, ranges in zip("vas", files.values(), strict=True) if ranges]
    if unknown := [name for name, ranges in files.items() if ranges is None]:
        lines.append(f"unknown for {' and '.join(unknown)}: {unused.doubt}")
    rows = {"never used": "\n".join(lines) or "none"}
    if spare := [_ranges(file, one) for file, one in (("v", unused.spare_vgprs), ("a", unused.spare_agprs)) if one]:
        rows["spare"] = f"{', '.join(spare)}, allocated by rounding up"
    return rows


def _ranges(file: str, ranges: Ranges) -> str:
    rest = sum(last - first + 1 for first, last in ranges[_MOST_RANGES:])
    return ", ".join(range_name(file, *one) for one in ranges[:_MOST_RANGES]) + f" and {rest} more" * bool(rest)


def _loops(usage: Usage) -> str:
    """No loop outweighs the one around it, so whichever is shown has that one above it."""
    loops = usage.loops
    heaviest = sorted(range(len(loops)), key=lambda at: (-loops[at].mix["matrix"], -loops[at].instructions))
    lines = [line for at in sorted(heaviest[:_MOST_LOOPS]) for line in _loop(loops[at], usage.file)]
    if rest := [loops[at].instructions for at in heaviest[_MOST_LOOPS:]]:
        lines.append(f"and {len(rest):,} more of at most {counted(max(rest), 'instruction')}; --format json has all")
    return "\n".join(lines)


def _loop(loop: Loop, file: str) -> list[str]:
    indent = "| " * min(loop.depth - 1, _DEEPEST_INDENT)
    name = f"{printable(loop.label)}, " if loop.label else ""
    depth = f", depth {loop.depth}" * (loop.depth > 1)
    padding = f"; {counted(loop.nop_wait_states, 'wait state')} in s_nop" * bool(loop.nop_wait_states)
    return [
        f"{indent}{name}{_span(loop.first, loop.last, file)}{depth}",
        f"{indent}  {loop.instructions:,}: {_mix(loop.mix)}{padding}",
    ]
