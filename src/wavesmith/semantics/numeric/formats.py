"""Float formats, and the way between their bits and float64, which holds each of their values exactly."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from functools import cache, cached_property
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from wavesmith.isa.features import Feature
from wavesmith.isa.targets import Target
from wavesmith.semantics.arrays import Words

Doubles = NDArray[np.float64]
Floats = NDArray[np.floating[Any]]
Bits = NDArray[np.unsignedinteger[Any]]  # uint64 for f64, and uint32 with the rest zero for the others


class Rounding(IntEnum):
    """As MODE numbers them."""

    NEAREST_EVEN = 0
    UP = 1
    DOWN = 2
    TO_ZERO = 3


class Specials(Enum):
    IEEE = auto()  # the top exponent holds the infinities and the NaNs
    TOP_IS_NAN = auto()  # no infinity, and the one NaN of each sign has all its other bits set
    MINUS_ZERO_IS_NAN = auto()  # no infinity, and one zero
    NONE = auto()


@dataclass(frozen=True, eq=False)
class Format:
    exponent_bits: int
    fraction_bits: int
    bias: int
    specials: Specials = Specials.IEEE
    is_signed: bool = True
    has_denormals: bool = True  # and zero

    @cached_property
    def width(self) -> int:
        return self.is_signed + self.exponent_bits + self.fraction_bits

    @cached_property
    def sign(self) -> int:
        return self.is_signed << self.exponent_bits + self.fraction_bits

    @cached_property
    def magnitude(self) -> int:
        """The mask of all but the sign."""
        return (1 << self.exponent_bits + self.fraction_bits) - 1

    @cached_property
    def infinity(self) -> int:
        """Also the mask of the exponent."""
        return (1 << self.exponent_bits) - 1 << self.fraction_bits

    @cached_property
    def quiet(self) -> int:
        """The bit that a signalling NaN lacks."""
        return 1 << self.fraction_bits >> 1

    @cached_property
    def nan(self) -> int:
        """A format without one gives its largest number."""
        own = {Specials.IEEE: self.infinity | self.quiet, Specials.MINUS_ZERO_IS_NAN: self.sign}
        return own.get(self.specials, self.magnitude)

    @cached_property
    def largest(self) -> int:
        """The bits of the largest finite number."""
        own = {Specials.IEEE: self.infinity - 1, Specials.TOP_IS_NAN: self.magnitude - 1}
        return own.get(self.specials, self.magnitude)

    @cached_property
    def least_exponent(self) -> int:
        """Of a normal number."""
        return self.has_denormals - self.bias


F64: Final = Format(11, 52, 1023)
F32: Final = Format(8, 23, 127)
F16: Final = Format(5, 10, 15)
BF16: Final = Format(8, 7, 127)
FP8: Final = Format(4, 3, 7, Specials.TOP_IS_NAN)
BF8: Final = Format(5, 2, 15)
FP8_FNUZ: Final = Format(4, 3, 8, Specials.MINUS_ZERO_IS_NAN)
BF8_FNUZ: Final = Format(5, 2, 16, Specials.MINUS_ZERO_IS_NAN)
E5M3: Final = Format(5, 3, 15, Specials.TOP_IS_NAN, is_signed=False)
FP6: Final = Format(2, 3, 1, Specials.NONE)
BF6: Final = Format(3, 2, 3, Specials.NONE)
FP4: Final = Format(2, 1, 1, Specials.NONE)
E8M0: Final = Format(8, 0, 127, Specials.TOP_IS_NAN, is_signed=False, has_denormals=False)
FORMATS: Final = {"f64": F64, "f32": F32, "f16": F16, "bf16": BF16}  # by the types of the tables
NARROW: Final = {"fp8": FP8, "bf8": BF8, "fp6": FP6, "bf6": BF6, "fp4": FP4}
_FNUZ: Final = {"fp8": FP8_FNUZ, "bf8": BF8_FNUZ}


def narrow_format(name: str, target: Target) -> Format:
    """In the target's dialect."""
    return _FNUZ[name] if name in _FNUZ and target.has(Feature.FP8_FNUZ) else NARROW[name]


def joined(words: list[Words]) -> Bits:
    """The bits of an argument of one or two words."""
    return words[0] if len(words) == 1 else np.bitwise_or(words[1].astype(np.uint64) << 32, words[0])


def split(bits: Bits) -> list[Words]:
    if bits.itemsize == 4:
        return [bits]
    return [bits.astype(np.uint32), (bits >> 32).astype(np.uint32)]


def flushed(bits: Bits, form: Format) -> Bits:
    """A denormal becomes the zero of its sign."""
    is_tiny = bits & form.infinity == 0
    if form.specials is Specials.MINUS_ZERO_IS_NAN:
        return np.where(is_tiny & (bits != form.nan), 0, bits)
    return np.where(is_tiny, bits & form.sign, bits) if is_tiny.any() else bits


@cache
def values_of(form: Format) -> NDArray[np.float32]:
    """Of all the bit patterns of a format of up to 16 bits."""
    bits = np.arange(1 << form.width, dtype=np.uint32)
    if form is F16:
        return bits.astype(np.uint16).view(np.float16).astype(np.float32)
    if form is BF16:
        return (bits << 16).view(np.float32)
    size = (bits & form.magnitude).astype(np.int32)
    exponent = np.maximum(size >> form.fraction_bits, form.has_denormals)
    significand = size - (exponent - 1 << form.fraction_bits)
    values = np.ldexp(significand.astype(np.float64), exponent - form.bias - form.fraction_bits)
    values[size > form.largest] = np.nan
    if form.specials is Specials.IEEE:
        values[size == form.infinity] = np.inf
    values = np.copysign(values, np.where(bits & form.sign, -1, 1))
    if form.specials is Specials.MINUS_ZERO_IS_NAN:
        values[form.nan] = np.nan
    return np.asarray(values, np.float32)


def decode_narrow(bits: Bits, form: Format) -> Floats:
    """As float32, but for f64. It may be a view of the bits."""
    if form.width >= 32:
        return bits.view(np.float32 if form is F32 else np.float64)
    return values_of(form).take(bits)


def decode(bits: Bits, form: Format, flush: bool = False) -> Doubles:
    return decode_narrow(flushed(bits, form) if flush else bits, form).astype(np.float64, copy=False)


def encode(
    values: Floats,
    form: Format,
    rounding: Rounding = Rounding.NEAREST_EVEN,
    flush: bool = False,
    saturate: bool = False,
) -> Bits:
    """Rounds once. A NaN keeps its sign and the top of its payload where the format has room, and becomes quiet.

    What overflows becomes infinity, or NaN in a format with no infinity, or the largest number in one with neither.
    With `saturate` it becomes the largest number, but an infinity does not overflow. An unsigned format drops the sign.
    """
    bits: Bits
    if form is F64:
        bits = values.astype(np.float64, copy=False).view(np.uint64)
    elif form is BF16 and values.dtype == np.float32 and not (rounding or saturate):
        words = values.view(np.uint32)
        bits = words + (words >> 16 & 1) + 0x7FFF >> 16
    elif rounding or saturate or form not in (F32, F16):
        bits = _rounded(values.astype(np.float64, copy=False), form, rounding, saturate)
    elif form is F32:
        bits = values.astype(np.float32, copy=False).view(np.uint32)
    else:
        bits = values.astype(np.float16).view(np.uint16).astype(np.uint32)
    if (is_nan := np.isnan(values)).any():
        bits = np.where(is_nan, _nans(values, form).astype(bits.dtype), bits)
    return flushed(bits, form) if flush else bits


def _nans(values: Floats, form: Format) -> Bits:
    wide = values.astype(np.float64).view(np.uint64)
    payload = wide >> F64.fraction_bits - form.fraction_bits & form.quiet - 1 if form.width >= 16 else 0
    return np.asarray((wide >> 63) * form.sign | payload | form.nan, np.uint64)


def _rounded(values: Doubles, form: Format, rounding: Rounding, saturate: bool) -> Bits:
    size, is_negative = np.fmin(np.abs(values), 2.0**200), np.signbit(values)
    exponent = np.frexp(np.maximum(size, 2.0**form.least_exponent))[1] - 1
    steps = np.ldexp(size, form.fraction_bits - exponent)
    if rounding is Rounding.NEAREST_EVEN:
        steps, may_overflow = np.rint(steps), np.full((), not saturate)
    else:
        is_away = (is_negative == (rounding is Rounding.DOWN)) & (rounding is not Rounding.TO_ZERO)
        steps, may_overflow = np.where(is_away, np.ceil(steps), np.floor(steps)), is_away & (not saturate)
    # A significand that rounds up to the next power of two carries into the exponent.
    code = ((exponent - form.least_exponent).astype(np.int64) << form.fraction_bits) + steps.astype(np.int64)
    if not form.has_denormals:
        code = np.maximum(code - (1 << form.fraction_bits), 0)
    if (is_over := code > form.largest).any():
        beyond = form.infinity if form.specials is Specials.IEEE else form.nan
        code = np.where(is_over, np.where(may_overflow | np.isinf(values), beyond, form.largest), code)
    if form.specials is Specials.MINUS_ZERO_IS_NAN:
        is_negative &= code != 0
    bits: Bits = (code | is_negative * form.sign).astype(np.uint32)
    return bits
