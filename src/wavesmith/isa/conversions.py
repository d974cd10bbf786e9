"""The portable conversions, named after LLVM's intrinsics, and the instruction that each becomes."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from wavesmith.isa.features import Feature
from wavesmith.isa.processors import Processor


class Conversion(NamedTuple):
    """It applies to a GPU that has `feature` and lacks `unless`. There is a form for each value of the selector."""

    name: str
    forms: tuple[str, ...]  # in which {} stands for the operands
    feature: Feature
    unless: Feature | None = None

    def applies_to(self, processor: Processor) -> bool:
        return self.feature in processor.features and self.unless not in processor.features


# What follows the mnemonic, by selector.
_PLAIN = " {}"
_SDWA_BYTES = tuple(f"_sdwa {{}} src0_sel:BYTE_{byte}" for byte in range(4))
_BYTE_SEL = (_PLAIN, *(f" {{}} byte_sel:{byte}" for byte in (1, 2, 3)))
_SOURCE_BYTES = (_PLAIN, " {} op_sel:[1,0,0]", " {} op_sel:[0,1,0]", " {} op_sel:[1,1,0]")
_RESULT_BYTES = (_PLAIN, " {} op_sel:[0,0,1,0]", " {} op_sel:[0,0,0,1]", " {} op_sel:[0,0,1,1]")
_RESULT_WORDS = (_PLAIN, " {} op_sel:[0,0,1]")
_SDWA, _SELECT, _SCALED = Feature.FP8_THROUGH_SDWA, Feature.FP8_THROUGH_BYTE_SEL, Feature.SCALED_CONVERSIONS
_FAULTY = Feature.FAULTY_PLAIN_FP8_CONVERSION


def _row(name: str, tails: tuple[str, ...], feature: Feature, unless: Feature | None = None) -> Conversion:
    mnemonic = "v_" + name.removesuffix(".e5m3").replace(".", "_")
    return Conversion(
        name, tuple(mnemonic + tail + " clamp" * name.endswith(".e5m3") for tail in tails), feature, unless
    )


def _rows() -> Iterator[Conversion]:
    for small in ("fp8", "bf8"):
        yield _row(f"cvt.f32.{small}", _SDWA_BYTES, _FAULTY)
        yield _row(f"cvt.f32.{small}", (_PLAIN, *_SDWA_BYTES[1:]), _SDWA, unless=_FAULTY)
        yield _row(f"cvt.f32.{small}", _BYTE_SEL, _SELECT)
        yield _row(f"cvt.pk.f32.{small}", (_PLAIN, "_sdwa {} src0_sel:WORD_1"), _SDWA)
        yield _row(f"cvt.pk.f32.{small}", (_PLAIN, "_e64 {} op_sel:[1,0]"), _SELECT)
        yield _row(f"cvt.pk.{small}.f32", _RESULT_WORDS, _SDWA)
        yield _row(f"cvt.pk.{small}.f32", _RESULT_WORDS, _SELECT)
        yield _row(f"cvt.sr.{small}.f32", _RESULT_BYTES, _SDWA)
        yield _row(f"cvt.sr.{small}.f32", _BYTE_SEL, _SELECT)
        yield _row(f"cvt.scalef32.f32.{small}", _SOURCE_BYTES, _SCALED)
        yield _row(f"cvt.scalef32.pk.{small}.f32", (_PLAIN, " {} op_sel:[0,0,0,1]"), _SCALED)
        for wide in ("f16", "bf16"):
            yield _row(f"cvt.scalef32.pk.{small}.{wide}", _RESULT_WORDS, _SCALED)
        for wide in ("f32", "f16", "bf16"):
            yield _row(f"cvt.scalef32.pk.{wide}.{small}", _SOURCE_BYTES[:2], _SCALED)
            yield _row(f"cvt.scalef32.sr.{small}.{wide}", _RESULT_BYTES, _SCALED)
    for wide in ("f32", "f16", "bf16"):
        yield _row(f"cvt.scalef32.pk.{wide}.fp4", _SOURCE_BYTES, _SCALED)
        yield _row(f"cvt.scalef32.pk.fp4.{wide}", _RESULT_BYTES, _SCALED)
        yield _row(f"cvt.scalef32.sr.pk.fp4.{wide}", _RESULT_BYTES, _SCALED)
    yield _row("cvt.f32.fp8.e5m3", _BYTE_SEL, Feature.FP8_E5M3)
    yield _row("cvt.pk.fp8.f32.e5m3", _RESULT_WORDS, Feature.FP8_E5M3)
    yield _row("cvt.sr.fp8.f32.e5m3", _BYTE_SEL, Feature.FP8_E5M3)


CONVERSIONS = tuple(_rows())


@cache
def conversions_of(processor: Processor) -> dict[str, Conversion]:
    return {row.name: row for row in CONVERSIONS if row.applies_to(processor)}


def fp8_dialect(processor: Processor) -> str | None:
    """How it reads the bytes of fp8 and bf8, if it does."""
    if not conversions_of(processor):
        return None
    return "FNUZ" if Feature.FP8_FNUZ in processor.features else "OCP"
