"""The Python interface. docs/python.md describes it.

Wherever a function takes `target`, a source that names its own target overrules it. `wave` is for code without a
descriptor, `include` gives the folders for `.include`, and `define` gives values to symbols.
"""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from wavesmith import jobs
from wavesmith.analysis import graph_of, with_real_registers
from wavesmith.codec import Instruction, Operand, codec_for
from wavesmith.errors import Error, SourceError, quoted, suggestion
from wavesmith.inputs import Input, open_input, unread_note
from wavesmith.isa import registers
from wavesmith.isa.targets import target_named
from wavesmith.machine.profile.rows import Collision, ProfileRow
from wavesmith.objfile.programs import program_of
from wavesmith.options import STEP_LIMIT, Options
from wavesmith.program import Occurrence, Program
from wavesmith.report.blocks import Block, blocks_of
from wavesmith.report.finding import Finding, Site
from wavesmith.report.usage import Usage, usage_of

if TYPE_CHECKING:
    from wavesmith.passes.draft import Draft

__all__ = [
    "Block",
    "Collision",
    "Finding",
    "Instruction",
    "Occurrence",
    "Operand",
    "ProfileRow",
    "Site",
    "SourceError",
    "Usage",
]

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
    for program in _programs(source, options, stacklevel=4):
        findings += findings_in(graph_of(program), rules)
    return findings


def _programs(source: Input, options: Options, stacklevel: int = 3) -> Iterator[Program]:
    has_code = False
    for program in jobs.programs_of(source, options):
        yield program
        has_code = True
    if source.is_binary and not has_code:
        raise Error(f"{source.name}: it has no code")
    if source.unread:
        warnings.warn(unread_note(source.name, source.unread), stacklevel=stacklevel)


def info(
    code: str | bytes,
    target: str | None = None,
    *,
    wave: int | None = None,
    include: _Folders = (),
    define: _Values = None,
) -> list[Usage]:
    """What each kernel takes of the machine. Code with no kernel counts as a whole."""
    kernels: list[Usage] = []
    for program in _programs(_input(code), _options(target, wave, include, define)):
        kernels += usage_of(graph_of(program))
    return kernels


def blocks(
    code: str | bytes,
    target: str | None = None,
    *,
    kernel: str | None = None,
    safe: bool = True,
    wave: int | None = None,
    include: _Folders = (),
    define: _Values = None,
) -> tuple[Block, ...]:
    """Of one kernel with the functions that it calls, or of all the code if it has no kernel.

    With `safe`, whatever may still be read is live. Without it, the sets are those that `info` counts.
    """
    programs = list(_programs(_input(code), _options(target, wave, include, define)))
    kernels = [(program, entry) for program in programs for entry in program.entries if entry.is_kernel]
    chosen = [(program, entry) for program, entry in kernels if kernel in (None, entry.name)]
    if kernel is not None and not chosen:
        raise Error(f"there is no kernel {quoted(kernel)}{suggestion(kernel, [entry.name for _, entry in kernels])}")
    if len(chosen or programs) > 1:
        raise Error("there are several kernels or GPUs; choose one with `kernel` and `target`")
    if not programs:
        return ()
    program, entry = chosen[0] if chosen else (programs[0], None)
    return blocks_of(graph_of(program), entry, safe)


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


def relax(
    source: str, target: str | None = None, *, wave: int | None = None, include: _Folders = (), define: _Values = None
) -> str:
    """The source without the padding that no rule needs, and with its waits no stronger than the rules need."""
    from wavesmith.passes.relax import relax as rewrite

    return _text_of(rewrite(jobs.draft_of(_input(source), _options(target, wave, include, define))).draft)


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
