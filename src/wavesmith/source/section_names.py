"""What the assembler makes of a section by its name alone."""

from wavesmith.objfile import image

_USUAL_FLAGS = {
    ".text": image.ALLOC | image.EXECUTE,
    ".rodata": image.ALLOC,
    ".data": image.ALLOC | image.WRITE,
    ".bss": image.ALLOC | image.WRITE,
}


def usual_kind_and_flags(name: str) -> tuple[int, int]:
    family = "." + name[1:].partition(".")[0]
    return {".bss": image.NOBITS, ".note": image.NOTE}.get(family, image.PROGBITS), _USUAL_FLAGS.get(family, 0)


def is_dropped(name: str) -> bool:
    return name.startswith(".debug")
