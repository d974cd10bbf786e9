"""Derives the opcode tables by asking llvm-mc about bytes and text. See docs/instruction-set.md."""
