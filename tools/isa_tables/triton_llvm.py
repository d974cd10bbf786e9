"""The assembler of the LLVM inside Triton 3.9, as a black box. It knows GPUs that llvm-mc 22 does not.

It only goes from text to bytes, since the wheel holds no disassembler. Triton must be installed, and is not imported.
"""

from __future__ import annotations

import ctypes
import os
import re
import tempfile
from collections.abc import Iterable
from importlib.metadata import distribution

from wavesmith.isa.targets import Target

_LIBRARY = "triton/backends/amd/lib/libtriton_amd_codegen.so"
_MARKER = b"\x5a\x17between\xc0\xde\xa5"  # of statements, so that the object file need not be parsed
_ERROR = re.compile(r"^[\w<>-]+:(\d+):\d+: error: (.*)", re.MULTILINE)
_STDERR = 2


class TritonAssembler:
    def __init__(self, target: Target) -> None:
        self._library = ctypes.CDLL(str(distribution("triton").locate_file(_LIBRARY)))
        self._options = b"amdgcn-amd-amdhsa", target.name.encode(), b"+real-true16,+wavefrontsize%d" % target.wave

    def ask(self, statements: Iterable[str]) -> dict[str, bytes | str]:
        """The bytes of each statement, or the reason why it is refused."""
        every = list(dict.fromkeys(statements))
        _, messages = self.assemble("\n".join([*every, ""]))
        refused = {every[int(line) - 1]: cause for line, cause in _ERROR.findall(messages)}
        accepted = [one for one in every if one not in refused]
        marker = f".byte {','.join(map(str, _MARKER))}\n"
        code, messages = self.assemble("".join(marker + one + "\n" for one in accepted) + marker)
        if not code:
            raise RuntimeError(messages)
        return refused | dict(zip(accepted, code.split(_MARKER)[1:-1], strict=True))

    def assemble(self, source: str) -> tuple[bytes, str]:
        """The object file, which is empty after an error, and the messages."""
        text, code, size = source.encode(), ctypes.c_void_p(), ctypes.c_size_t()
        with tempfile.TemporaryFile() as messages:
            saved = os.dup(_STDERR)
            os.dup2(messages.fileno(), _STDERR)
            self._library.triton_amdgpu_assemble(
                text, ctypes.c_size_t(len(text)), *self._options, ctypes.byref(code), ctypes.byref(size), None
            )
            os.dup2(saved, _STDERR)
            os.close(saved)
            messages.seek(0)
            return ctypes.string_at(code, size.value), messages.read().decode(errors="replace")
