"""The ways to write a number, by the names that layouts and opcode tables use."""

from wavesmith.codec import graphics, immediates, scheduling
from wavesmith.codec.buffer_formats import SplitFormat, UnifiedFormat
from wavesmith.codec.swizzles import Lanes, Swizzle

OPERAND_STYLES: dict[str, type[immediates.Style]] = {
    **immediates.STYLES,
    "alu_counters": scheduling.AluCounters,
    "delay": scheduling.Delay,
    "version": scheduling.Version,
    "export": graphics.ExportTarget,
    "attribute": graphics.Attribute,
}
STYLES = {
    **OPERAND_STYLES,
    "swizzle": Swizzle,
    "lanes": Lanes,
    "split_format": SplitFormat,
    "unified_format": UnifiedFormat,
}
