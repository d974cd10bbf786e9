"""Assembler, disassembler and hazard checker for AMD GPU assembly."""
