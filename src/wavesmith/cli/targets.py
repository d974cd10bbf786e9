"""List the supported GPUs."""

from argparse import ArgumentParser, Namespace

from wavesmith.cli.console import SUCCESS
from wavesmith.isa.conversions import conversions_of
from wavesmith.isa.features import Feature
from wavesmith.isa.targets import PROCESSORS, Processor


def configure(parser: ArgumentParser) -> None:
    """It takes no arguments."""


def run(arguments: Namespace) -> int:
    print(f"{'target':9}{'GPU':18}{'waves':8}{'fp8':11}notes")
    for processor in PROCESSORS:
        waves = ", ".join(map(str, processor.wave_sizes))
        notes = [f"also as {name}" for name in processor.elf_machines if name != processor.name]
        notes += ["partial: conversions only"] * (Feature.CONVERSIONS_ONLY in processor.features)
        notes += ["1,024 VGPRs in four banks"] * (Feature.VGPR_BANKS in processor.features)
        print(f"{processor.name:9}{processor.title:18}{waves:8}{_formats(processor):11}{', '.join(notes)}".rstrip())
    print("\nThe same fp8 bits are different numbers in FNUZ and OCP: 0x40 is 1.0 in FNUZ and 2.0 in OCP.")
    return SUCCESS


def _formats(processor: Processor) -> str:
    if not conversions_of(processor):
        return "none"
    return (
        "FNUZ"
        if Feature.FP8_FNUZ in processor.features
        else "OCP" + ", E5M3" * (Feature.FP8_E5M3 in processor.features)
    )
