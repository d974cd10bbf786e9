"""llvm-mc's assembly language, with the origin of every byte. `assemble` turns it into an `Image`."""

from wavesmith.options import Options
from wavesmith.source.assembler import assemble
from wavesmith.source.assembly import Assembly
from wavesmith.source.text import Files, SourceFile

__all__ = ["Assembly", "Files", "Options", "SourceFile", "assemble"]
