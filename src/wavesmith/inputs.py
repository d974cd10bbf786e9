"""What a path holds: a source, a code object, or bundles of code objects."""

from __future__ import annotations

import mmap
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import filterfalse
from typing import NamedTuple

from wavesmith.errors import Error, UnsupportedTargetError
from wavesmith.isa.targets import Target, target_named
from wavesmith.objfile import elf
from wavesmith.objfile.bundles import COMPRESSED, PLAIN, bundles_in, code_objects_in
from wavesmith.objfile.image import Image
from wavesmith.objfile.reader import ElfFile, read_image

STDIN_PATH = "-"
STDIN = "<stdin>"  # its name in messages
_SOURCE_SUFFIXES = (".s", ".asm", ".amdgcn")
_BINARY_SUFFIXES = (".co", ".hsaco")
_MAGICS = (elf.MAGIC, PLAIN, COMPRESSED)


class Input(NamedTuple):
    name: str
    data: memoryview

    @property
    def is_binary(self) -> bool:
        return bytes(self.data[: len(PLAIN)]).startswith(_MAGICS)

    @property
    def is_code_object(self) -> bool:
        return self.data[:4] == elf.MAGIC and self.data[18:20] == elf.AMDGPU.to_bytes(2, "little")


def open_input(path: str) -> Input:
    """`-` is standard input. A library can be large, so a file is mapped and not read."""
    try:
        if path == STDIN_PATH:
            return Input(STDIN, memoryview(sys.stdin.buffer.read()))
        with open(path, "rb") as file:
            is_large = os.fstat(file.fileno()).st_size > 1 << 20
            data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if is_large else file.read(1 << 28))
    except OSError as error:
        raise Error(f"{path}: {error.strerror}") from None
    source = Input(path, data)
    if path.lower().endswith(_BINARY_SUFFIXES) and not source.is_binary:
        raise Error(f"{path}: " + ("it is neither an ELF file nor an offload bundle" if data else "the file is empty"))
    return source


def files_in(paths: Iterable[str], excludes: Callable[[str], bool] = lambda _: False) -> Iterator[str]:
    """Each once. In a folder, sources are known by their suffix and binaries by their first bytes."""
    seen = set()
    for path in filterfalse(excludes, paths):
        for file in _walk(path, excludes) if os.path.isdir(path) else [path]:
            if (real := os.path.realpath(file)) not in seen:
                seen.add(real)
                yield file


def _walk(root: str, excludes: Callable[[str], bool]) -> Iterator[str]:
    for folder, subfolders, names in os.walk(root):
        for listed in (subfolders, names):
            listed[:] = sorted(
                one for one in listed if not (one.startswith(".") or excludes(os.path.join(folder, one)))
            )
        for name in names:
            path = os.path.join(folder, name)
            if os.path.isfile(path) and _may_hold_code(path):
                yield path


def _may_hold_code(path: str) -> bool:
    if path.lower().endswith(_SOURCE_SUFFIXES + _BINARY_SUFFIXES):
        return True
    try:
        with open(path, "rb") as file:
            return file.read(len(PLAIN)).startswith(_MAGICS)
    except OSError:
        return True  # so that the reason is reported


def parts_of(binary: Input) -> list[memoryview]:
    """The pieces that can be read apart from each other: the one code object, or each bundle."""
    parts = [binary.data] if binary.is_code_object else bundles_in(binary.data)
    if not parts and binary.data[:4] != elf.MAGIC:
        raise Error("the offload bundle is damaged, or of an unknown version")
    if not parts:
        raise UnsupportedTargetError("it has no GPU code")
    return parts


def images_in(part: memoryview, wanted: Target | None) -> Iterator[Image | UnsupportedTargetError]:
    """One at a time. In place of one that is passed over comes the reason."""
    for name, data in [("", part)] if part[:4] == elf.MAGIC else code_objects_in(part):
        try:
            if name and not _is_wanted(target_named(name.partition(":")[0]), wanted):
                raise UnsupportedTargetError(f"it has no code for {wanted and wanted.name}")
            image = read_image(ElfFile(data))
            if not _is_wanted(image.target, wanted):
                raise UnsupportedTargetError(f"it is for {image.target.name}, not {wanted and wanted.name}")
            yield image
        except UnsupportedTargetError as reason:
            yield (
                reason
                if not name
                else UnsupportedTargetError(f"it has no code for {wanted.name if wanted else 'a supported target'}")
            )


def _is_wanted(target: Target, wanted: Target | None) -> bool:
    return wanted is None or target.processor is wanted.processor
