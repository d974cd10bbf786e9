"""What a path holds: a source, a code object, or bundles of code objects."""

from __future__ import annotations

import mmap
import os
import re
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import filterfalse

from wavesmith.errors import Error, UnreadCodeError, UnsupportedTargetError
from wavesmith.isa.processors import PROCESSORS
from wavesmith.isa.targets import Target
from wavesmith.objfile import elf
from wavesmith.objfile.elf_file import ElfFile
from wavesmith.objfile.image import Image
from wavesmith.objfile.magics import BITCODE, PLAIN
from wavesmith.objfile.parts import (
    BINARY_SUFFIXES,
    MAGICS,
    SOURCE_SUFFIXES,
    Part,
    is_code_object,
    parts_in,
    starts_with,
)
from wavesmith.objfile.reader import gpu_name, read_image

STDIN_PATH = "-"
STDIN = "<stdin>"  # its name in messages
_LONGEST_STREAM = 1 << 28
_CODE_SUFFIXES = (*SOURCE_SUFFIXES, *BINARY_SUFFIXES)
_KNOWN_GPUS = {name for processor in PROCESSORS for name in processor.elf_machines}


class Input:
    """A file, and what reading it has brought up that its user should hear."""

    def __init__(self, name: str, data: memoryview) -> None:
        self.name, self.data = name, data
        self.notes: list[str] = []
        self.unread: set[str] = set()  # the kinds of GPU code that were passed over, as `UnreadCodeError` names them

    @property
    def is_binary(self) -> bool:
        return starts_with(self.data, *MAGICS)

    @property
    def is_code_object(self) -> bool:
        return is_code_object(self.data)


def open_input(path: str) -> Input:
    """`-` is standard input. A library can be large, so a file is mapped and not read."""
    try:
        if path == STDIN_PATH:
            return Input(STDIN, memoryview(sys.stdin.buffer.read()))
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            is_large, most = size > 1 << 20, -1 if size and file.seekable() else _LONGEST_STREAM
            data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if is_large else file.read(most))
            if not is_large and file.read(1):
                raise Error(f"{path}: it is longer than {_LONGEST_STREAM:,} bytes, the limit for a pipe or a device")
    except OSError as error:
        raise Error(f"{path}: {error.strerror}") from None
    source = Input(path, data)
    if path.lower().endswith(BINARY_SUFFIXES) and not source.is_binary:
        raise Error(f"{path}: " + ("it is neither an ELF file nor an offload bundle" if data else "the file is empty"))
    return source


def files_in(
    paths: Iterable[str],
    excludes: Callable[[str], bool] = lambda _: False,
    note: Callable[[str], None] = lambda _: None,
) -> Iterator[str]:
    """Each once. In a folder, sources are known by their suffix and binaries by their first bytes.

    What cannot be looked into is given too, so that opening it reports why. `note` hears of links not followed.
    """
    seen = set()
    for path in filterfalse(excludes, paths):
        for file in _walk(path, excludes, note) if os.path.isdir(path) else [path]:
            if (real := os.path.realpath(file)) not in seen:
                seen.add(real)
                yield file


def _walk(root: str, excludes: Callable[[str], bool], note: Callable[[str], None]) -> Iterator[str]:
    unreadable: list[OSError] = []
    inside = os.path.join(os.path.realpath(root), "")
    for folder, subfolders, names in os.walk(root, onerror=unreadable.append):
        for listed in (subfolders, names):
            listed[:] = sorted(
                one for one in listed if not (one.startswith(".") or excludes(os.path.join(folder, one)))
            )
        for path in (os.path.join(folder, name) for name in subfolders):
            if os.path.islink(path) and not os.path.join(os.path.realpath(path), "").startswith(inside):
                note(f"skipped {path}: a link to a folder is followed only if you name it")
        for path in (os.path.join(folder, name) for name in names):
            try:
                if stat.S_ISREG(os.stat(path).st_mode) and _may_hold_code(path):
                    yield path
            except OSError:
                ends = (path, os.path.realpath(path))
                if os.path.islink(path) and not any(map(_is_named_like_code, ends)):
                    note(f"skipped {path}: the link leads nowhere")
                else:
                    yield path
    yield from (error.filename for error in unreadable)


def _is_named_like_code(path: str) -> bool:
    return path.lower().endswith(_CODE_SUFFIXES) or bool(re.search(r"(\.[ao]|\.so[.\d]*)$", path, re.IGNORECASE))


def _may_hold_code(path: str) -> bool:
    if path.lower().endswith(_CODE_SUFFIXES):
        return True
    try:
        with open(path, "rb") as file:
            return file.read(len(PLAIN)).startswith(MAGICS)
    except OSError:
        return True  # so that the reason is reported


def parts_of(binary: Input) -> list[Part]:
    return list(parts_in(binary.data))


def image_of(entry: Part, wanted: Target | None) -> Image:
    """Of a part that is no bundle. `UnsupportedTargetError` passes it over, and any other `Error` is damage."""
    data, label = entry.content, entry.label
    labelled = found[0] if label and (found := re.search(r"gfx[0-9a-z-]+|amdgcnspirv", label)) else None
    if labelled:
        if not _is_wanted(labelled, wanted):
            raise UnsupportedTargetError(f"it has no code for {wanted and wanted.name}")
        if labelled not in _KNOWN_GPUS:
            raise UnreadCodeError(f"code for {labelled}")
    if isinstance(data, Error):
        raise data
    if not is_code_object(data):
        if not labelled and "amdgcn" not in label:
            raise UnsupportedTargetError("it has no GPU code")
        if starts_with(data, *BITCODE):
            raise UnreadCodeError(f"LLVM bitcode for {labelled or 'amdgcn'}")
        raise Error("it is damaged: it is not a code object" if data else "it is empty")
    try:
        file = ElfFile(data)
    except UnsupportedTargetError:
        if old := elf.narrow_gpu_name(data):
            raise UnreadCodeError(f"code for {old}") from None
        raise Error("it is damaged: its header is not that of a 64-bit little-endian file") from None
    if not labelled and not _is_wanted(gpu := gpu_name(file), wanted):
        raise UnsupportedTargetError(f"it is for {gpu}, not {wanted and wanted.name}")
    image = read_image(file)
    if labelled and labelled not in image.target.processor.elf_machines:
        raise Error(f"it is damaged: its header says that it is for {image.target.name}")
    return image


def _is_wanted(gpu: str, wanted: Target | None) -> bool:
    if wanted is None or gpu in wanted.processor.elf_machines:
        return True
    return any(one.name == gpu and wanted.processor in one.members for one in PROCESSORS)


def unread_note(name: str, kinds: Iterable[str]) -> str:
    """One line for a file, however many code objects were passed over."""
    prefix, kinds = "code for ", sorted(kinds)
    gpus = ", ".join(kind.removeprefix(prefix) for kind in kinds if kind.startswith(prefix))
    listed = [prefix + gpus] * bool(gpus) + [kind for kind in kinds if not kind.startswith(prefix)]
    return f"{name}: skipped what is not supported: {'; '.join(listed)}"
