"""Compiles the hot modules with mypyc where there is a C compiler. The same source runs as it is where there is none.

WAVESMITH_COMPILE=0 turns this off, and WAVESMITH_COMPILE=1 makes a failure to compile an error.
"""

import compileall
import gc
import marshal
import os
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import BaseError, CCompilerError

CHOICE = os.environ.get("WAVESMITH_COMPILE")
PACKAGE = Path("src/wavesmith")
# A subclass of a compiled class must be compiled too.
HOT = """
    deferred expressions formulas
    isa/layouts/schema isa/opcodes isa/operand_kinds isa/registers isa/traits
    codec/addresses codec/catalogue codec/codec codec/constants codec/constraints codec/decoder codec/folding
    codec/image_addresses codec/instruction codec/modifiers codec/opcode codec/operands codec/reader
    codec/register_names codec/scanner codec/tokens codec/words
    semantics/lds semantics/scalar semantics/sources semantics/vector semantics/vector_plans
    objfile/elf_file objfile/reader
    source/assembler source/cursor source/expander source/macros source/metadata source/shortcuts source/symbols
    analysis/banks analysis/calls analysis/dataflow analysis/divergence analysis/dominators analysis/graph
    analysis/index analysis/memo analysis/modes analysis/pointers analysis/runs analysis/slices analysis/timing
    analysis/lds/footprints analysis/lds/relevance analysis/lds/visits analysis/lds/workgroup
    analysis/paths/cases analysis/paths/reach analysis/paths/trail analysis/paths/walk
    analysis/values/conditions analysis/values/contents analysis/values/counters analysis/values/facts
    analysis/values/ranges analysis/values/terms analysis/values/writes
    rules/hazards/clauses rules/hazards/profiles rules/hazards/row rules/hazards/scan rules/hazards/sieve
    rules/hazards/sketches rules/hazards/violations
    rules/lds/events rules/lds/operations rules/lds/overlaps rules/lds/transit rules/lds/unfinished
    rules/sync/skips
    rules/values/demand rules/values/flows rules/values/scc rules/values/written
    rules/waits/drains rules/waits/effects rules/waits/flights rules/waits/leftovers rules/waits/paths rules/waits/scan
    listing/code listing/labels listing/printed listing/printer listing/writer
    report/locate
"""
# Those among them with loops that run for every instruction. They gain from having the interpreter's macros inlined.
LOOPS = """
    codec/addresses codec/codec codec/decoder codec/instruction codec/operands codec/reader listing/printed
    analysis/index analysis/memo analysis/runs analysis/slices rules/hazards/sieve rules/hazards/sketches
"""
# The build's environment lacks our dependencies, and the modules that import them are not compiled.
# The two modules that are skipped import all the others, which would double mypy's time.
MYPY_SETTINGS = """
[mypy]
follow_imports = silent
ignore_missing_imports = true
[mypy-wavesmith.api,wavesmith.rules]
follow_imports = skip
"""
# Nobody reads warnings on generated code, and a new one must not cost the user the compiled build.
FLAGS = ["-pipe", "-Wno-all", "-Wno-error", "-Werror=implicit-function-declaration"]
FLAGS.append("-fvisibility=hidden")  # so the library's functions call each other directly, and it loads sooner
if sys.platform == "linux":
    FLAGS.append("-fno-plt")
# Passes that find little in it, and take a fifth of gcc's time. clang refuses these flags.
GCC_FLAGS = """
    -ftrack-macro-expansion=0 -fira-algorithm=priority -fno-tree-ccp -fno-tree-fre -fno-tree-sink -fno-tree-slsr
    -fno-tree-copy-prop -fno-forward-propagate -fno-cprop-registers -fno-shrink-wrap -fno-ipa-pure-const
"""
DECLARATIONS = Path("build/wavesmith/__native_internal__hot.h")
# What goes before each module's C. Entries for tracebacks would be a sixth of the code. Plain Python has them,
# and so do the errors that only compiled code raises: values that are not of their declared types.
PRELUDE = f"""
#include "{DECLARATIONS.name}"
#define CPy_AddTraceback(...)
"""


def extensions():
    """The shared library that holds all the compiled modules, if there is to be one."""
    if "editable_wheel" in sys.argv:
        # A compiled module would hide later edits to its source. Bytecode does not, and halves the start-up.
        compileall.compile_dir(PACKAGE, quiet=1)
        return []
    if "bdist_wheel" not in sys.argv:
        return []
    for earlier in Path("build").glob("lib*/wavesmith"):
        shutil.rmtree(earlier)  # or what it packed would go into the wheel, and hide the source
    if CHOICE == "0":
        return []
    gc.disable()  # mypyc makes millions of objects, and keeps nearly all
    from mypyc.build import mypycify

    settings = Path("build/mypy.ini")
    settings.parent.mkdir(exist_ok=True)
    settings.write_text(MYPY_SETTINGS)
    arguments = [f"--config-file={settings}", *(str(PACKAGE / f"{name}.py") for name in HOT.split())]
    try:
        # A C file for each module, since the compiler's time grows faster than a file does.
        library, *stubs = mypycify(
            arguments, multi_file=True, opt_level="2", debug_level="0", group_name="wavesmith._hot"
        )
    except SystemExit:  # a later mypy may refuse what this one takes
        if CHOICE == "1":
            raise
        return []
    finally:
        gc.freeze()
    library.sources.append(entries_for(stubs))
    return [library]


def entries_for(stubs):
    """mypyc would make a small library of each stub. They join the large one, by the names that packed.py uses."""
    lines = []
    for stub in stubs:
        entry = "PyInit_" + stub.name.replace(".", "__")
        names = {"PyInit_" + stub.name.rpartition(".")[2]: entry, "PyInit___init__": f"{entry}_init"}
        lines += [f"#define {old} {new}" for old, new in names.items()]
        lines += [Path(stub.sources[0]).read_text(), *(f"#undef {old}" for old in names)]
    path = Path("build/__native_entries.c")
    path.write_text("\n".join(lines) + "\n")
    return str(path)


def packed_bytecode():
    """Of the modules that are not compiled, behind an index of all. packed.py reads it."""
    index, packed = {}, b""
    for path in sorted(PACKAGE.rglob("*.py")):
        source, file = path.relative_to(PACKAGE), path.relative_to(PACKAGE.parent)
        name = ".".join(file.with_suffix("").parts).removesuffix(".__init__")
        is_compiled = source.with_suffix("").as_posix() in HOT.split()
        if not is_compiled:
            packed = marshal.dumps(compile(path.read_bytes(), file, "exec", optimize=0)) + packed
        index[name] = str(source), 0 if is_compiled else len(packed)
    return marshal.dumps(index) + packed


class Build(build_ext):
    def run(self):
        try:
            super().run()
        except (BaseError, CCompilerError) as error:
            if CHOICE == "1":
                raise
            self.warn(f"installing as plain Python: {error}")
            for path in self.get_outputs():
                Path(path).unlink(missing_ok=True)

    def build_extension(self, library):
        library.include_dirs.append(str(DECLARATIONS.parent))
        if self.compiler.compiler_type == "unix":
            self.compile_side_by_side(library)
        super().build_extension(library)
        folder = Path(self.get_ext_fullpath(library.name)).parent
        (folder / f"_bytecode.{sys.implementation.cache_tag}").write_bytes(packed_bytecode())

    def compile_side_by_side(self, library):
        """Compiles the library's sources, which setuptools would take one by one, and leaves it the linking."""
        version = subprocess.getoutput(shlex.join([*self.compiler.compiler_so, "--version"]))
        flags = [*library.extra_compile_args, *FLAGS]
        # The generated code is mostly calls into the interpreter: -O2 takes three times as long, and gains little.
        is_gcc = "Free Software Foundation" in version
        quick = [*flags, "-Og", *(GCC_FLAGS.split() if is_gcc else ())]
        module_flags = [*quick, *self.prelude(library, quick)]

        modules = [source for source in library.sources if Path(source).name.startswith("__native")]
        runtime = Path("build/runtime.c")  # mypyc's own library, which is small and busy enough for -O3
        runtime.write_text("".join(f'#include "{Path(one).name}"\n' for one in library.sources if one not in modules))

        def compiled(source):
            own_flags = module_flags if source in modules else [*flags, "-O3"]
            if is_gcc and Path(source).stem.replace("___", "/").endswith(tuple(LOOPS.split())):
                own_flags = [*own_flags, "--param=early-inlining-insns=40"]
            return self.compiler.compile(
                [source], self.build_temp, include_dirs=library.include_dirs, extra_postargs=own_flags
            )[0]

        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        with ThreadPoolExecutor(cores) as pool:
            longest_first = [str(runtime), *sorted(modules, key=os.path.getsize, reverse=True)]
            library.extra_objects = list(pool.map(compiled, longest_first))
        library.sources = []

    def prelude(self, library, flags):
        """The flags that put PRELUDE before a source, with its headers parsed once for all sources."""
        header = Path(self.build_temp, "prelude.h")
        header.parent.mkdir(parents=True, exist_ok=True)
        header.write_text(PRELUDE)
        command = [*self.compiler.compiler_so, *(f"-I{path}" for path in library.include_dirs + self.include_dirs)]
        if "-arch" not in command:  # macOS may build for two processors at once, and a parsed header serves one
            self.spawn([*command, *flags, "-xc-header", str(header), "-o", f"{header}.gch"])
        return ["-include", str(header)]


setup(ext_modules=extensions(), cmdclass={"build_ext": Build})
