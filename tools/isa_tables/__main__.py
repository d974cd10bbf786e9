"""python -m tools.isa_tables [--semantics-only] [TARGET...], from the root of the checkout."""

from __future__ import annotations

from argparse import ArgumentParser

from tools.isa_tables import derived
from tools.isa_tables.aliases import find_aliases
from tools.isa_tables.families import read_family, write_family
from tools.isa_tables.inherited import RELATIVES, inherit
from tools.isa_tables.llvm import Llvm
from tools.isa_tables.partial import MODEL, conversion_rows
from tools.isa_tables.rows import rows_at
from tools.isa_tables.semantics import with_semantics
from tools.isa_tables.waves import with_wave64_widths
from wavesmith.codec.catalogue import Opcodes
from wavesmith.isa.features import Feature
from wavesmith.isa.opcodes import Row, without_suffix
from wavesmith.isa.processors import PROCESSORS, Processor
from wavesmith.isa.targets import target_named


def preference(row: Row) -> tuple[str, bool, bool, bool, bool]:
    """Of the rows that a text fits, the assembler takes the first."""
    return (
        without_suffix(row.mnemonic),
        "DPP" in row.format,
        "SDWA" in row.format,
        row.format.startswith("VOP3"),
        "DPP8" in row.format,
    )


def probe(processor: Processor) -> list[Row]:
    target = target_named(processor.name)
    llvm, opcodes = Llvm(target), Opcodes(target)
    formats = [one for one in opcodes.layout.formats.values() if not one.name.startswith(derived.FORMATS)]
    inquiries = (rows_at(opcodes, format, op) for format in formats for op in range(1 << format.op.width))
    samples = [sample for found in llvm.run_all(inquiries) for sample in found]
    if len(processor.wave_sizes) > 1:
        samples = with_wave64_widths(llvm, Llvm(target.in_wave(64)), samples)
    tables = [rows for family in {one.family for one in PROCESSORS} for rows in read_family(family).values()]
    foreign_names = {without_suffix(row.mnemonic) for rows in tables for row in rows}
    aliases = find_aliases(llvm, samples, foreign_names)
    rows = [row._replace(aliases=" ".join(sorted(aliases.get(without_suffix(row.mnemonic), ())))) for row, _ in samples]
    return [one for row in rows for one in derived.with_derived(row, processor)] + derived.short_duals(rows)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help="default: all")
    parser.add_argument("--semantics-only", action="store_true", help="rewrite the columns from traits on; no LLVM")
    arguments = parser.parse_args()
    chosen = [target_named(name).processor.opcodes for name in arguments.targets]
    owners = [one for one in PROCESSORS if one.opcodes == one.name and (one.name in chosen or not chosen)]
    # Those whose rows follow from others' come last.
    for processor in sorted(owners, key=lambda one: Feature.CONVERSIONS_ONLY in one.features or one.name in RELATIVES):
        tables = read_family(processor.family)
        if Feature.CONVERSIONS_ONLY in processor.features:
            rows = conversion_rows(tables[MODEL], processor)
        elif arguments.semantics_only:
            rows = tables[processor.name]
        else:
            rows = sorted(inherit(processor) if processor.name in RELATIVES else probe(processor), key=preference)
        # Probing takes a while, in which another run may have written the file.
        rows = [with_semantics(row, processor) for row in rows]
        write_family(processor.family, read_family(processor.family) | {processor.name: rows})
        print(f"{processor.name}: {len(rows)} rows")


main()
