"""The Python interface. docs/python.md describes it.

Wherever a function takes `target`, a source that names its own target overrules it. `wave` is for code without a
descriptor, `include` gives the folders for `.include`, and `define` gives values to symbols.
"""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from wavesmith import jobs
from wavesmith.analysis import graph_of, with_real_registers
from wavesmith.codec import Instruction, Operand, codec_for
from wavesmith.errors import Error, SourceError
from wavesmith.inputs import Input, open_input, unread_note
from wavesmith.isa import registers
from wavesmith.isa.targets import target_named
from wavesmith.machine.profile.rows import Collision, ProfileRow
from wavesmith.objfile.programs import program_of
from wavesmith.options import STEP_LIMIT, Options
from wavesmith.program import Occurrence
from wavesmith.report.finding import Finding, Site

if TYPE_CHECKING:
    from wavesmith.passes.draft import Draft

__all__ = ["Collision", "Finding", "Instruction", "Occurrence", "Operand", "ProfileRow", "Site", "SourceError"]

_Path = str | os.PathLike[str]
_Folders = Iterable[_Path]
_Values = Mapping[str, int] | None


def _options(target: str | None, wave: int | None, include: _Folders, define: _Values) -> Options:
    if target is not None:
        target_named(target)
    return Options(target, wave, [os.fspath(one) for one in _several(include)], dict(define or {}))


def _several(values: Iterable[_Path]) -> Iterable[_Path]:
    return [values] if isinstance(values, str | os.PathLike) else values


def _input(source: str | bytes) -> Input:
    return jobs.text_input(source) if isinstance(source, str) else Input("<bytes>", memoryview(source))


def assemble(
    source: str, target: str | None = None, *, wave: int | None = None, include: _Folders = (), define: _Values = None
) -> bytes:
    """The code of `.text`. References to other sections are filled in as if they followed it."""
    from wavesmith.objfile.relocate import place_for_analysis

    image = jobs.assembled(_input(source), _options(target, wave, include, define)).image
    place_for_analysis(image)
    return bytes(image.sections[0].data)


def assemble_object(
    source: str,
    target: str | None = None,
    *,
    relocatable: bool = False,
    wave: int | None = None,
    include: _Folders = (),
    define: _Values = None,
) -> bytes:
    """A loadable code object or, with `relocatable`, an object for a linker."""
    options = _options(target, wave, include, define)._replace(relocatable=relocatable)
    return jobs.object_file(jobs.assembled(_input(source), options), relocatable)


def disassemble(code: bytes, target: str, *, wave: int | None = None) -> list[Instruction]:
    """`str()` of each is llvm-mc's text. Bytes that are no instruction come out as `.long` or `.byte`."""
    chosen = target_named(target).in_wave(wave)
    return with_real_registers(program_of(codec_for(chosen).decode(bytes(memoryview(code))), chosen))


def register_names(mask: int) -> tuple[str, ...]:
    """Of a set such as `Instruction.reads`. Sets combine with `&` and `|`, and which bit is which is not promised."""
    return registers.names(mask)


def disassemble_object(code_object: bytes) -> str:
    """Source that `assemble_object` turns into the same code, descriptors and metadata."""
    binary = _input(code_object)
    return jobs.listing(jobs.only_image(binary, Options()), binary.name)


def check(
    source: str | bytes,
    target: str | None = None,
    *,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    wave: int | None = None,
    include: _Folders = (),
    define: _Values = None,
) -> list[Finding]:
    """Errors and warnings, in the order of the code. Bytes may be a code object, a bundle or a host library."""
    return _check(_input(source), _options(target, wave, include, define), select, ignore)


def check_file(
    path: _Path,
    target: str | None = None,
    *,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    wave: int | None = None,
    include: _Folders = (),
    define: _Values = None,
) -> list[Finding]:
    """As `check`, for a file of any kind that it takes."""
    return _check(open_input(os.fspath(path)), _options(target, wave, include, define), select, ignore)


def _check(source: Input, options: Options, select: Iterable[str], ignore: Iterable[str]) -> list[Finding]:
    from wavesmith.report.locate import findings_in
    from wavesmith.rules import chosen_rules

    rules = chosen_rules(map(str, _several(select)), map(str, _several(ignore)))
    findings: list[Finding] = []
    has_code = False
    for program in jobs.programs_of(source, options):
        findings += findings_in(graph_of(program), rules)
        has_code = True
    if source.is_binary and not has_code:
        raise Error(f"{source.name}: it has no code")
    if source.unread:
        warnings.warn(unread_note(source.name, source.unread), stacklevel=3)
    return findings


def fix(
    source: str,
    target: str | None = None,
    strict: bool = False,
    *,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    wave: int | None = None,
    include: _Folders = (),
    define: _Values = None,
) -> str:
    """The source with the waits and wait states that its errors need and, with `strict`, its warnings.

    Findings that have no remedy stay, so `check` the result. A repair that lies in an included file is an error.
    """
    from wavesmith.passes.fix import fix as repair
    from wavesmith.rules import chosen_rules

    rules = chosen_rules(map(str, _several(select)), map(str, _several(ignore)), warnings=strict)
    return _text_of(repair(jobs.draft_of(_input(source), _options(target, wave, include, define)), rules))


def lower(
    source: str, target: str | None = None, *, wave: int | None = None, include: _Folders = (), define: _Values = None
) -> str:
    """The source with the target's instructions for portable conversions, and with switches for v256 and up."""
    from wavesmith.passes.lower import lower as rewrite

    options = _options(target, wave, include, define)._replace(only_lowering=True)
    return _text_of(rewrite(jobs.draft_of(_input(source), options)))


def optimize(
    source: str, target: str | None = None, *, wave: int | None = None, include: _Folders = (), define: _Values = None
) -> str:
    """The source with byte and word extracts folded into SDWA, on the targets that have it."""
    from wavesmith.passes.optimize import optimize as rewrite

    return _text_of(rewrite(jobs.draft_of(_input(source), _options(target, wave, include, define))))


class Result(NamedTuple):
    """What a launch did, apart from changing its arrays. Read the fields by name, since later versions add more."""

    instructions: int  # executed, once for each wave
    findings: list[Finding]
    approximate: tuple[str, ...]  # the executed opcodes whose bits may differ from the hardware's
    dropped_stores: int  # the lanes of stores and atomics that a buffer's range check cut short, which is legal
    profile: list[ProfileRow]  # a row for each instruction that ran, if `profile` was asked for


def run(
    code: str | bytes,
    args: Sequence[Any] | Mapping[Any, Any],
    *,
    grid: int | Sequence[int],
    block: int | Sequence[int],
    kernel: str | None = None,
    lds: int = 0,
    target: str | None = None,
    sanitize: bool = True,
    profile: bool = False,
    limit: int = STEP_LIMIT,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    wave: int | None = None,
    include: _Folders = (),
    define: _Values = None,
) -> Result:
    """Launches a kernel on the CPU. Arrays and CPU tensors among `args` are changed in place.

    `args` is a list in the order of the metadata, or a dict by name or byte offset. `grid` counts workgroups and
    `block` lanes. `lds` is added to the descriptor's, and `limit` caps the instructions of one wave. Without
    `sanitize`, the only findings are wild addresses and waves that do not end. `profile` fills `Result.profile`.
    """
    from wavesmith import running
    from wavesmith.machine.profile.observer import Profiler
    from wavesmith.rules import chosen_rules

    if isinstance(code, os.PathLike):
        raise Error("run takes source text or bytes, so read the file first")
    rules = chosen_rules(map(str, _several(select)), map(str, _several(ignore)))
    launch = running.prepare(_input(code), _options(target, wave, include, define), args, grid, block, kernel, lds)
    profiler = Profiler(launch)
    running.execute(launch, limit, sanitize, [profiler] if profile else [])
    findings = running.findings_in(launch, rules)
    approximate = tuple(sorted(launch.approximate))
    return Result(launch.instructions, findings, approximate, launch.dropped_stores, profiler.rows())


def _text_of(draft: Draft) -> str:
    for change in draft.changes:
        if change.file != draft.main.path:
            raise Error(
                f"{change.file}:{change.line}: this included file has to change too; use the command line's --in-place"
            )
    return draft.main.text
