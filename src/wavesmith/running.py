"""From code and arguments to the findings of a launch. Importing this loads NumPy."""

from __future__ import annotations

import copy
from collections.abc import Callable, Container, Iterable, Sequence
from typing import Final

from wavesmith import jobs
from wavesmith.analysis.graph import Graph
from wavesmith.errors import Error, quoted, suggestion
from wavesmith.inputs import Input, unread_note
from wavesmith.isa import traits
from wavesmith.isa.entry import PRELOAD_PROLOGUE
from wavesmith.isa.operations import Gap
from wavesmith.isa.targets import Target, target_named
from wavesmith.machine import arguments, dispatch, loader, scheduler
from wavesmith.machine.events import Observer
from wavesmith.machine.faults import Fault, Witness
from wavesmith.machine.launch import Launch
from wavesmith.machine.memory.regions import GlobalMemory
from wavesmith.objfile.image import FUNCTION, OBJECT, Image, Symbol
from wavesmith.objfile.programs import Kernel, kernels_in, programs_in
from wavesmith.objfile.relocate import place_for_analysis
from wavesmith.options import Options
from wavesmith.program import Entry, Occurrence, Program
from wavesmith.report.finding import Finding
from wavesmith.report.locate import findings_of
from wavesmith.rules import RULES, Violation
from wavesmith.rules.launches.sanitizer import observers_for
from wavesmith.rules.selection import is_silenced

_MOST_LISTED: Final = 20  # of the names of kernels


class Loaded:
    """One kernel of a file, in the memory of one launch."""

    def __init__(self, source: Input, options: Options, name: str | None) -> None:
        self.assembly = assembly = None if source.is_binary else jobs.assembled(source, options)
        traced = assembly.programs() if assembly else []
        images = [assembly.image] if assembly else jobs.images_of(source, options)
        image, name = _choose(source, images, name, target_named(options.target) if options.target else None)
        try:
            if not image.is_linked and not assembly:
                place_for_analysis(image)
            self.memory, self._symbols = GlobalMemory(), image.symbols
            self.base = loader.load(image, self.memory)
            self._kernel = kernel = next(one for one in kernels_in(image) if one.name == name)
            program = _decoded(image, kernel, source)
        except Error as error:
            raise Error(f"{source.name}: {error}") from None
        # Loading has changed some literals, and no address.
        lined = next((one for one in traced if one.target == program.target), program)
        self.program = lined._replace(instructions=program.instructions)
        self.entry = _past_prologue(self.program, next(one for one in lined.entries if _is(one, kernel)))

    def address_of(self, label: str) -> int | None:
        if self.assembly:
            return self.assembly.address_of(label)
        return next((one.address for one in self._symbols if one.name == label and one.section), None)

    def launch(self, values: arguments.Values, grid: dispatch.Extent, block: dispatch.Extent, lds: int = 0) -> Launch:
        entry, descriptor, memory = self.entry, self._kernel.descriptor, self.memory
        shape = dispatch.shape_of(entry, descriptor, grid, block, lds)
        fixed = descriptor["group_segment_fixed_size"]
        given, lds = arguments.with_lds_pointers(arguments.bind(entry, values), fixed, shape.lds)
        dispatch.check_lds(entry, descriptor, shape := shape._replace(lds=lds))
        queue = dispatch.add_queue(memory)
        segment = arguments.lay_out(entry, descriptor, given, dispatch.hidden_values(descriptor, shape, queue), memory)
        packet = dispatch.add_packet(shape, self.base + self._kernel.symbol.address, segment, memory)
        return Launch(self.program, entry, descriptor, shape, memory, self.base, segment, packet, queue)


def prepare(
    source: Input,
    options: Options,
    values: arguments.Values,
    grid: dispatch.Extent,
    block: dispatch.Extent,
    name: str | None = None,
    lds: int = 0,
) -> Launch:
    return Loaded(source, options, name).launch(values, grid, block, lds)


def execute(
    launch: Launch,
    limit: int,
    sanitize: bool,
    watchers: Sequence[Observer] = (),
    progress: Callable[[int], None] = lambda _: None,
) -> None:
    """The one place where observers are chosen."""
    observers = [*(observers_for(launch) if sanitize else ()), *watchers]
    scheduler.run(launch, observers, dispatch.whole_number(limit, "limit", 1), progress)


def violations_in(launch: Launch, rules: Container[str]) -> list[Violation]:
    """The one place where faults become what is reported. They come in the order of the code."""
    faults = launch.faults
    violations = [_violation(fault, faults.counts[key]) for key, fault in faults.first.items() if fault.rule in rules]
    violations.sort(key=lambda one: (one.position, one.rule.name))
    return [one for one in violations if not is_silenced(one, launch.program)]


def _violation(fault: Fault, times: int) -> Violation:
    own, other = fault.witness, fault.other
    rule = RULES[fault.rule]._replace(doubt=None) if fault.is_certain else RULES[fault.rule]
    violation = Violation(rule, own.position, fault.message, own.action)
    if isinstance(fault.verdict, Violation):
        violation = fault.verdict
    elif other:
        violation = violation._replace(producer=other.position, producer_note=other.action)
    return violation._replace(
        occurrence=_occurrence(own), producer_occurrence=_occurrence(other) if other else None, times=int(times)
    )


def _occurrence(witness: Witness) -> Occurrence:
    """Observers work in NumPy's integers, which JSON does not take."""
    x, y, z = map(int, witness.workgroup)
    lane, address = (None if one is None else int(one) for one in (witness.lane, witness.address))
    return Occurrence((x, y, z), int(witness.wave), lane, address)


def graph_of(launch: Launch) -> Graph:
    """For reports, which need no analysis of where jumps may lead."""
    return Graph(launch.program, {})


def findings_in(launch: Launch, rules: Container[str]) -> list[Finding]:
    violations = violations_in(launch, rules)
    return list(findings_of(graph_of(launch), violations)) if violations else []


def _choose(source: Input, images: Iterable[Image], name: str | None, wanted: Target | None) -> tuple[Image, str]:
    """A library has many images. No more than one is kept, and none is decoded."""
    names: dict[str, None] = {}
    targets: dict[str, None] = {}
    chosen = None
    for image in images:
        names.update(own := dict.fromkeys(kernel.name for kernel in kernels_in(image)))
        if name in own if name is not None else own:
            is_wanted = wanted is not None and _agrees(image.target, wanted)
            if is_wanted and name is not None:
                return image, name
            if chosen is None or (is_wanted and wanted and not _agrees(chosen.target, wanted)):
                chosen = image
            targets[image.target.id] = None
    if not names and source.unread:
        raise Error(unread_note(source.name, source.unread))
    if not names:
        raise Error(f"{source.name}: it has no kernel; a launch needs the descriptor that .amdhsa_kernel makes")
    if chosen is None:
        wrong = str(name)
        # A mangled name holds the plain one.
        similar = [one for one in names if wrong in one]
        hint = f"; it has {_some(similar or list(names))}{suggestion(wrong, names, 0.6) * (not similar)}"
        raise Error(f"{source.name}: it has no kernel named {quoted(wrong)}{hint}")
    if len(targets) > 1 and wanted is None:
        raise Error(f"{source.name}: it has code for several targets, so choose one with `target`: {_some(targets)}")
    if name is None and len(names) > 1:
        raise Error(f"{source.name}: it has {len(names):,} kernels, so choose one with `kernel`: {_some(names)}")
    return chosen, next(iter(names)) if name is None else name


def _agrees(own: Target, wanted: Target) -> bool:
    settings = (own.xnack, wanted.xnack), (own.sramecc, wanted.sramecc)
    return all(None in pair or pair[0] == pair[1] for pair in settings)


def _some(names: Iterable[str]) -> str:
    listed = list(names)
    return ", ".join(listed[:_MOST_LISTED]) + f" and {len(listed) - _MOST_LISTED:,} more" * (len(listed) > _MOST_LISTED)


def _is(entry: Entry, kernel: Kernel) -> bool:
    return entry.is_kernel and entry.name == kernel.name


def _decoded(image: Image, kernel: Kernel, source: Input) -> Program:
    """A binary may have thousands of other kernels. They are left out, unless this one branches into them."""
    if source.is_binary:
        program = _program_with(kernel, _alone(image, kernel), source.name)
        places = zip(program.addresses, program.instructions, strict=True)
        reached = {at + one.size + one.branch_offset for at, one in places if one.branch_offset is not None}
        if reached.issubset(program.addresses):
            return program
    return _program_with(kernel, image, source.name)


def _alone(image: Image, kernel: Kernel) -> Image:
    """The code of the other kernels becomes data."""
    starts = {one.address for one in kernels_in(image)} - {kernel.address}

    def as_data(symbol: Symbol) -> Symbol:
        if (
            symbol.kind == FUNCTION
            and symbol.address in starts
            and not 0 < kernel.address - symbol.address < symbol.size
        ):
            symbol = copy.copy(symbol)
            symbol.kind = OBJECT if symbol.size else FUNCTION
        return symbol

    alone = copy.copy(image)
    alone.symbols = [as_data(one) for one in image.symbols if one is kernel.symbol or not one.name.endswith(".kd")]
    return alone


def _program_with(kernel: Kernel, image: Image, file: str) -> Program:
    for program in programs_in(image, file):
        if any(_is(entry, kernel) for entry in program.entries):
            if program.left_out:
                raise Error(f"its code has a fill of over {program.left_out:,} instructions, which is too long to run")
            return program
    raise Error(f"the descriptor of kernel {quoted(kernel.name)} points to no code")


def _past_prologue(program: Program, entry: Entry) -> Entry:
    """Firmware that preloads arguments skips the prologue for firmware that does not. An old compiler's just traps."""
    first, address = program.instructions[entry.position], program.addresses[entry.position] + PRELOAD_PROLOGUE
    preloads = entry.descriptor and entry.descriptor["user_sgpr_kernarg_preload_length"]
    gives_up = first.opcode.operation is Gap.FOREIGN or first.traits & traits.END
    if preloads and gives_up and (position := program.addresses.position_at(address)) is not None:
        return entry._replace(position=position)
    return entry
