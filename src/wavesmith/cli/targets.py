"""List the supported GPUs."""

from argparse import ArgumentParser, Namespace

from wavesmith.cli.console import SUCCESS
from wavesmith.isa.conversions import fp8_dialect
from wavesmith.isa.features import Feature
from wavesmith.isa.opcodes import table_of, without_suffix
from wavesmith.isa.operations import Gap
from wavesmith.isa.processors import PROCESSORS, Processor


def configure(parser: ArgumentParser) -> None:
    """It takes no arguments."""


def run(arguments: Namespace) -> int:
    gpus = [one for one in PROCESSORS if not one.members]
    width = max(len(one.title) for one in gpus) + 2
    print(f"{'target':9}{'GPU':{width}}{'waves':8}{'fp8':11}{'runs':7}notes")
    for processor in gpus:
        waves = ", ".join(map(str, processor.wave_sizes))
        notes = [f"also as {' and '.join(dict(processor.aliases))}"] * bool(processor.aliases)
        notes += ["partial: conversions only"] * (Feature.CONVERSIONS_ONLY in processor.features)
        notes += ["1,024 VGPRs in four banks"] * (Feature.VGPR_BANKS in processor.features)
        columns = f"{processor.name:9}{processor.title:{width}}{waves:8}{_formats(processor):11}{_share(processor):7}"
        print(f"{columns}{', '.join(notes)}".rstrip())
    print(f"\n{'generic target':17}its code must suit")
    for processor in PROCESSORS:
        if processor.members:
            print(f"{processor.name:17}{' '.join(sorted(one.name for one in processor.members))}")
    print("\n`runs` is the share of opcodes that `run` executes, apart from images, graphics, ray tracing and traps.")
    print("The same fp8 bits are different numbers in FNUZ and OCP: 0x40 is 1.0 in FNUZ and 2.0 in OCP.")
    return SUCCESS


def _share(processor: Processor) -> str:
    """An opcode counts once, and only if all its encodings run. It is rounded down, so that 100% means all."""
    if Feature.CONVERSIONS_ONLY in processor.features:
        return "-"
    table = table_of(processor)
    rows = [row for row in map(table.row, range(len(table.lines))) if row.operation != Gap.FOREIGN.value]
    in_scope = {without_suffix(row.mnemonic) for row in rows}
    running = in_scope - {without_suffix(row.mnemonic) for row in rows if row.operation == Gap.UNDEFINED.value}
    return f"{1000 * len(running) // len(in_scope) / 10:g}%"


def _formats(processor: Processor) -> str:
    return (fp8_dialect(processor) or "none") + ", E5M3" * (Feature.FP8_E5M3 in processor.features)
