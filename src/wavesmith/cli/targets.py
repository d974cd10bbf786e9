"""List the supported GPUs."""

from argparse import ArgumentParser, Namespace

from wavesmith.cli.console import SUCCESS
from wavesmith.isa.targets import PROCESSORS


def configure(parser: ArgumentParser) -> None:
    """It takes no arguments."""


def run(arguments: Namespace) -> int:
    for processor in PROCESSORS:
        waves = ", ".join(f"wave{size}" for size in processor.wave_sizes)
        aliases = ", ".join(name for name in processor.elf_machines if name != processor.name)
        print(f"{processor.name:9}{processor.title:18}{waves}" + (f"   also as {aliases}" if aliases else ""))
    return SUCCESS
