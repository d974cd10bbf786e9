"""What the command line or the caller adds to a source."""

from collections.abc import Mapping, Sequence

from wavesmith.records import Record

STEP_LIMIT = 2_000_000  # the instructions that one wave may run, unless the caller says otherwise


class Options(Record):
    target: str | None = None  # for a source that names none
    wave: int | None = None  # for code that has no descriptor
    include: Sequence[str] = ()
    define: Mapping[str, int] = {}
    relocatable: bool = False  # a linker will follow, so symbols may stay undefined
    only_lowering: bool = False  # no code is wanted, so on a partial target what is unknown is passed over
    version: int = 6  # of the code object, where the source does not say
    is_edited: bool = False  # in an editor: errors are kept beside what does assemble, and it will be read again
