"""Compiles the hot modules with mypyc where there is a C compiler. The same source runs as it is where there is none.

WAVESMITH_COMPILE=0 turns this off, and WAVESMITH_COMPILE=1 makes a failure to compile an error.
"""

import compileall
import os
import sys
from pathlib import Path

from setuptools import setup

PACKAGE = Path("src/wavesmith")
# A subclass of a compiled class must be compiled too.
HOT = """
    isa/registers isa/opcodes isa/layouts/schema
    codec/codec codec/constraints codec/decoder codec/image_addresses codec/instruction codec/modifiers codec/opcode
    codec/operands codec/parser codec/register_names codec/tokens expressions
    source/assembler source/cursor source/expander source/output source/symbols source/metadata
    objfile/image objfile/programs objfile/writer listing/code report/locate rules/encodings rules/hazards/clauses
    analysis/dataflow analysis/graph
    rules/hazards/matrix rules/hazards/profiles rules/hazards/row rules/hazards/scalar rules/hazards/scan
    rules/hazards/vector rules/waits/effects rules/waits/scan
"""


def extensions():
    choice = os.environ.get("WAVESMITH_COMPILE")
    if "editable_wheel" in sys.argv:
        # A compiled module would hide later edits to its source. Bytecode does not, and halves the start-up.
        compileall.compile_dir(PACKAGE, quiet=1)
        return []
    if choice == "0" or not {"bdist_wheel", "build_ext"} & set(sys.argv):
        return []
    from mypyc.build import mypycify

    paths = [str(PACKAGE / f"{name}.py") for name in HOT.split()]
    modules = mypycify(paths, opt_level="2", debug_level="0", group_name="wavesmith._hot")
    for module in modules:
        module.optional = choice != "1"
    return modules


setup(ext_modules=extensions())
