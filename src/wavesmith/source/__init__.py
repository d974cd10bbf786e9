"""llvm-mc's assembly language, with the origin of every byte. `assembler.assemble` turns it into an `Image`."""
