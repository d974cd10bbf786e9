"""Compiles the hot modules with mypyc where there is a C compiler. The same source runs as it is where there is none.

WAVESMITH_COMPILE=0 turns this off, and WAVESMITH_COMPILE=1 makes a failure to compile an error.
"""

import compileall
import os
import sys
from pathlib import Path

from setuptools import setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import BaseError, CCompilerError

CHOICE = os.environ.get("WAVESMITH_COMPILE")
PACKAGE = Path("src/wavesmith")
# A subclass of a compiled class must be compiled too.
HOT = """
    isa/layouts/schema isa/opcodes isa/registers isa/traits expressions
    codec/codec codec/constraints codec/decoder codec/image_addresses codec/instruction codec/modifiers codec/opcode
    codec/catalogue codec/operands codec/parser codec/register_names codec/tokens
    objfile/elf_file objfile/image objfile/programs objfile/reader objfile/writer
    source/assembler source/cursor source/descriptors source/expander source/metadata source/output source/symbols
    analysis/banks analysis/calls analysis/dataflow analysis/dominators analysis/graph analysis/memo analysis/modes
    analysis/index analysis/timing analysis/paths/cases analysis/paths/trail analysis/paths/walk
    analysis/values/contents analysis/values/writes
    rules/encodings rules/hazards/clauses rules/hazards/matrix rules/hazards/profiles rules/hazards/row
    rules/hazards/scalar rules/hazards/scan rules/hazards/vector rules/hazards/violations
    rules/waits/effects rules/waits/flights rules/waits/paths rules/waits/scan
    listing/code listing/labels listing/writer report/locate
"""


def extensions():
    if "editable_wheel" in sys.argv:
        # A compiled module would hide later edits to its source. Bytecode does not, and halves the start-up.
        compileall.compile_dir(PACKAGE, quiet=1)
        return []
    if CHOICE == "0" or not {"bdist_wheel", "build_ext"} & set(sys.argv):
        return []
    from mypyc.build import mypycify

    # The build's environment lacks our dependencies, and the modules that import them are not compiled.
    arguments = ["--follow-imports=silent", *(str(PACKAGE / f"{name}.py") for name in HOT.split())]
    try:
        modules = mypycify(arguments, opt_level="2", debug_level="0", group_name="wavesmith._hot")
    except SystemExit:  # a later mypy may refuse what this one takes
        if CHOICE == "1":
            raise
        return []
    for module in modules if sys.platform == "linux" else ():
        # Without this, no call within a shared library can be inlined.
        module.extra_compile_args = [*module.extra_compile_args, "-fno-semantic-interposition", "-fno-plt"]
    return modules


class AllOrNothing(build_ext):
    """Each compiled module is a stub that loads one shared library, so some of them without the rest are no use."""

    def run(self):
        try:
            super().run()
        except (BaseError, CCompilerError) as error:
            if CHOICE == "1":
                raise
            self.warn(f"installing as plain Python: {error}")
            for path in self.get_outputs():
                Path(path).unlink(missing_ok=True)


setup(ext_modules=extensions(), cmdclass={"build_ext": AllOrNothing})
