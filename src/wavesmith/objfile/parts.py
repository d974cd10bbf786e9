"""Finds the GPU code in a binary: through archives, host files and bundles, down to each code object."""

from collections.abc import Iterator

from wavesmith.errors import Error, UnreadCodeError, UnsupportedTargetError
from wavesmith.objfile import elf
from wavesmith.objfile.elf_file import ElfFile
from wavesmith.objfile.magics import ARCHIVE, BITCODE, COMPRESSED, PACKAGE, PLAIN, THIN_ARCHIVE
from wavesmith.records import Record

MAGICS = (elf.MAGIC, PLAIN, COMPRESSED, PACKAGE, ARCHIVE, THIN_ARCHIVE)
BINARY_SUFFIXES = (".co", ".hsaco", ".hipfb")
SOURCE_SUFFIXES = (".s", ".asm", ".amdgcn")
_DEEPEST_ARCHIVE = 8


class Part(Record):
    """A code object, a bundle that is still packed, or why something in its place cannot be read."""

    content: memoryview | Error
    member: str = ""  # of an archive
    label: str = ""  # what its bundle calls it, such as hipv4-amdgcn-amd-amdhsa--gfx942

    @property
    def size(self) -> int:
        return 0 if isinstance(self.content, Error) else len(self.content)

    @property
    def place(self) -> str:
        """The start of a message about it."""
        return "".join(f"member {name[:200]}: " for name in (self.member, self.label) if name)


def starts_with(data: memoryview, *magics: bytes) -> bool:
    return bytes(data[: len(PLAIN)]).startswith(magics)


def is_code_object(data: memoryview) -> bool:
    return data[:4] == elf.MAGIC and data[18:20] == elf.AMDGPU.to_bytes(2, "little")


def parts_in(data: memoryview, member: str = "", depth: int = 0) -> Iterator[Part]:
    """The pieces that can be read apart from each other. Damage to one does not hide the others."""
    if is_code_object(data):
        yield Part(data, member)
        return
    from wavesmith.objfile.archives import members_of
    from wavesmith.objfile.bundles import bundles_in, packages_in

    try:
        if starts_with(data, elf.MAGIC):
            yield from _parts_of_host(data, member)
        elif starts_with(data, PLAIN, COMPRESSED):
            yield from (Part(bundle, member) for bundle in bundles_in(data))
        elif starts_with(data, PACKAGE):
            yield from (Part(image, member, label) for label, image in packages_in(data))
        elif starts_with(data, ARCHIVE):
            if depth == _DEEPEST_ARCHIVE:
                raise Error(f"archives are nested more than {_DEEPEST_ARCHIVE} deep")
            for name, contents in members_of(data):
                yield from parts_in(contents, name, depth + 1)
        elif starts_with(data, THIN_ARCHIVE):
            raise UnreadCodeError("the files of a thin archive (name them instead)")
        elif starts_with(data, *BITCODE):
            if b"amdgcn" in bytes(data):
                raise UnreadCodeError("LLVM bitcode")
        elif member.lower().endswith(BINARY_SUFFIXES):
            raise Error("it is neither an ELF file nor an offload bundle")
        elif member.lower().endswith((".o", ".obj", *SOURCE_SUFFIXES)):
            raise UnreadCodeError("members that are not ELF files")
    except Error as error:
        if type(error) is not UnsupportedTargetError:  # which is a host with no GPU code
            yield Part(error, member)


def _parts_of_host(data: memoryview, member: str) -> Iterator[Part]:
    from wavesmith.objfile.bundles import bundles_among_data, bundles_in, packages_in

    file, prefix, has_own_section = ElfFile(data), PLAIN.decode(), False
    for name, section in zip(file.names, file.sections, strict=True):
        if name in (".hip_fatbin", ".hipFatBin"):
            yield from (Part(bundle, member) for bundle in bundles_in(file.contents(section)))
        elif name.startswith(prefix):  # an object that is a bundle has a section for each entry
            yield Part(file.contents(section), member, name.removeprefix(prefix))
        elif name == ".llvm.offloading":
            yield from (Part(image, member, label) for label, image in packages_in(file.contents(section)))
        else:
            continue
        has_own_section = True
    if not has_own_section:
        yield from (Part(bundle, member) for bundle in bundles_among_data(data))


def unbundled(part: Part) -> list[Part]:
    """The entries of a bundle. Any other part stands for itself."""
    if isinstance(part.content, Error) or not starts_with(part.content, PLAIN, COMPRESSED):
        return [part]
    from wavesmith.objfile.bundles import entries_of

    try:
        return [Part(content, part.member, label) for label, content in entries_of(part.content)]
    except Error as error:
        return [part._replace(content=error)]
