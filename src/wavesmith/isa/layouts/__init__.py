"""Instruction formats and operand codes, one module for each family of encodings."""

from __future__ import annotations

from functools import cache
from importlib import import_module

from wavesmith.isa.layouts.schema import Layout
from wavesmith.isa.processors import Processor


@cache
def layout_of(processor: Processor) -> Layout:
    layout: Layout = import_module(f"{__name__}.{processor.family}").describe(processor)
    return layout
