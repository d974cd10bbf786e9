"""The ways to write a number, by the names that layouts and opcode tables use."""

from wavesmith.codec.buffer_formats import FullFormat, SplitFormat, UnifiedFormat
from wavesmith.codec.graphics import Attribute, ExportTarget, Parameter
from wavesmith.codec.immediates import STYLES as NUMBER_STYLES
from wavesmith.codec.immediates import Style
from wavesmith.codec.scheduling import AluCounters, Delay, Version
from wavesmith.codec.swizzles import Lanes, Swizzle
from wavesmith.isa.layouts.schema import Layout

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
    "full_format": FullFormat,
    "unified_format": UnifiedFormat,
}


def buffer_format_named(code: int, layout: Layout) -> str:
    """Such as `8_8_UNORM`. A buffer resource numbers its formats as a typed instruction does."""
    modifier = next(one.modifiers["format"] for one in layout.formats.values() if "format" in one.modifiers)
    style = STYLES[modifier.style](layout, modifier.field.width)
    assert isinstance(style, SplitFormat)
    return style.meaning(code)
