"""The ways to write a number, by the names that layouts and opcode tables use."""

from wavesmith.codec.buffer_formats import SplitFormat, UnifiedFormat
from wavesmith.codec.graphics import Attribute, ExportTarget, Parameter
from wavesmith.codec.immediates import STYLES as NUMBER_STYLES
from wavesmith.codec.immediates import Style
from wavesmith.codec.scheduling import AluCounters, Delay, Version
from wavesmith.codec.swizzles import Lanes, Swizzle

OPERAND_STYLES: dict[str, type[Style]] = {
    **NUMBER_STYLES,
    "alu_counters": AluCounters,
    "delay": Delay,
    "version": Version,
    "export": ExportTarget,
    "attribute": Attribute,
    "parameter": Parameter,
}
STYLES = {
    **OPERAND_STYLES,
    "swizzle": Swizzle,
    "lanes": Lanes,
    "split_format": SplitFormat,
    "unified_format": UnifiedFormat,
}
