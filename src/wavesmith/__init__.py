"""Checker, emulator, assembler and disassembler for AMD GPU assembly.

The names in `__all__` are the whole public interface. Every submodule is private.
"""

from typing import TYPE_CHECKING

from wavesmith import packed
from wavesmith.errors import Error

__all__ = [
    "Block",
    "Collision",
    "Error",
    "Finding",
    "Instruction",
    "Occurrence",
    "Operand",
    "ProfileRow",
    "Result",
    "Site",
    "SourceError",
    "Usage",
    "assemble",
    "assemble_object",
    "blocks",
    "check",
    "check_file",
    "disassemble",
    "disassemble_object",
    "fix",
    "info",
    "lower",
    "optimize",
    "register_names",
    "relax",
    "run",
]
__version__ = "0.1.0"
packed.install()

if TYPE_CHECKING:
    from wavesmith.api import (
        Block,
        Collision,
        Finding,
        Instruction,
        Occurrence,
        Operand,
        ProfileRow,
        Result,
        Site,
        SourceError,
        Usage,
        assemble,
        assemble_object,
        blocks,
        check,
        check_file,
        disassemble,
        disassemble_object,
        fix,
        info,
        lower,
        optimize,
        register_names,
        relax,
        run,
    )
else:
    # Importing any submodule runs this file, and must not load the layers that it does not need.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from wavesmith import api

        return globals().setdefault(name, getattr(api, name))

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
