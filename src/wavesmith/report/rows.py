"""The rows of the page's listing: instructions, and the labels, comments and directives among them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from wavesmith.analysis.graph import CONTROL, Graph
from wavesmith.analysis.pressure import Pressure
from wavesmith.codec import Instruction
from wavesmith.isa import traits
from wavesmith.program import Origin
from wavesmith.report.finding import Finding, Site, is_indirect
from wavesmith.report.terminal import printable
from wavesmith.report.unfolding import Line, Unfolding

_LABEL = re.compile(r"\s*([\w.$]+)\s*:")
_ENDS_IN_NUMBER = re.compile(r"[\s,]-?(?:0x[0-9a-f]+|\d+)\s*$", re.IGNORECASE)


class _Form(NamedTuple):
    """What a row shows. Real code repeats itself, so rows share these. `page/program.js` reads them by position."""

    text: str  # empty for the later instructions of one line
    file: int = 0
    line: int = 0  # 0 where no source has it
    depth: int = 0
    is_unfolded: int = 0
    code: str = ""  # the instruction, where the text does not spell it out


class Rows:
    def __init__(self, graph: Graph, findings: Iterable[Finding]) -> None:
        self._graph, self._program = graph, graph.program
        self._texts = self._program.texts()
        self._files = {self._program.file: 0}
        self._forms: dict[_Form, int] = {}
        self._rows: list[int] = []  # their forms
        self._by_position: list[int] = []
        self._starts, self._end = set(self._program.starts), 0  # `_end` is that of the last instruction listed
        self._by_directive: dict[Origin, int] = {}
        self._prepared, self._is_indirect = cache(_with_tabs), cache(is_indirect)
        self._spelt = cache(Instruction.__str__)
        self._names = self._program.labels()
        self._branches = self._find_branches()
        if self._program.origin_at:
            directives = {one for finding in findings if (one := self._directive_of(finding))}
            self._list_source(directives | {entry.origin for entry in self._program.entries if entry.origin})
        else:
            self._list_binary()

    def row_of(self, site: Site | Finding) -> int:
        directive = self._directive_of(site)
        return self._by_directive[directive] if directive in self._by_directive else self._row_at(site.address)

    def as_json(self) -> dict[str, Any]:
        """`live` and `steps` have a number for each instruction. A step is the distance from the address before."""
        program, pressure = self._program, Pressure(self._graph)
        live = [0] * len(program.instructions)
        for block in self._graph.blocks:
            live[block.start : block.end] = pressure.counts(block)
        rows = self._by_position
        return {
            "files": list(map(printable, self._files)),
            "forms": [form if form.line or form.depth else form[:1] for form in self._forms],
            "rows": self._rows,
            "remarks": sorted(set(range(len(self._rows))).difference(rows)),  # the rows that are no instruction
            "steps": [
                after - before for before, after in zip([0, *program.addresses], program.addresses, strict=False)
            ],
            "live": live,
            "branches": [[rows[start], rows[end]] for start, end in self._branches.items()],
            "kernels": [
                [printable(entry.name), entry.position, entry.origin and self._by_directive[entry.origin]]
                for entry in program.entries
            ],
        }

    def _row_at(self, address: int) -> int:
        return self._by_position[self._program.addresses.first_from(address)]

    def _directive_of(self, site: Site | Finding) -> Origin | None:
        """A finding on a descriptor or a comment has the address of an instruction, but a line of its own."""
        if site.line is None or not self._program.origin_at:
            return None
        origin = Origin(site.file, site.line, site.source or "", site.uses)
        return None if origin == self._program.origin_at(site.address)._replace(offset=0) else origin

    def _find_branches(self) -> dict[int, int]:
        """From position to position."""
        program, branches = self._program, {}
        for position in self._graph.positions_with(CONTROL):
            instruction = program.instructions[position]
            if instruction.branch_offset is not None:
                address = program.addresses[position] + instruction.size + instruction.branch_offset
                if (end := program.addresses.position_at(address)) is not None:
                    branches[position] = end
        return branches

    def _label_at(self, position: int) -> str:
        address = self._program.addresses[position]
        return printable(
            next((name for name in self._names.get(address, ()) if name[0] not in "0123456789"), f".L{address:x}")
        )

    def _code_at(self, position: int) -> str:
        instruction = self._program.instructions[position]
        if position not in self._branches:
            return self._spelt(instruction)
        label = self._label_at(self._branches[position])
        return instruction.spelt([label if one.name == "simm16" else one.text for one in instruction.operands])

    def _add(self, form: _Form) -> None:
        self._rows.append(self._forms.setdefault(form, len(self._forms)))

    def _add_instruction(self, form: _Form) -> None:
        position = len(self._by_position)
        address = self._program.addresses[position]
        if address != self._end and position not in self._starts:
            self._add(_Form(f"; {address - self._end:,} more bytes of the same pattern are left out", depth=form.depth))
        self._end = address + self._program.instructions[position].size
        self._by_position.append(len(self._rows))
        self._add(form)

    def _list_binary(self) -> None:
        destinations = set(self._branches.values())
        form_of = cache(lambda code: _Form(f"  {code}"))
        for position, address in enumerate(self._program.addresses):
            if address in self._names or position in destinations:
                for name in self._names.get(address) or [self._label_at(position)]:
                    self._add(_Form(f"{printable(name)}:"))
            self._add_instruction(form_of(self._code_at(position)))

    def _list_source(self, directives: set[Origin]) -> None:
        program, unfolding = self._program, Unfolding(self._program.file, self._texts)
        # A comment in an included file comes without the uses that lead to it, so it cannot be put in order.
        strays = {one for one in directives if not one.uses and one.file != program.file}
        waiting = sorted(directives - strays, key=_order, reverse=True)
        spelt_out, unwritten = self._branches_to_spell_out()

        def add_directive(origin: Origin) -> None:
            self._add_lines(unfolding.up_to(origin))
            self._by_directive[origin] = len(self._rows)
            self._add(self._form_of(Line(origin.file, origin.line, len(origin.uses))))

        @cache
        def form_of(file: str, line: int, depth: int, code: str, is_first: bool, is_spelt_out: bool) -> _Form:
            form = self._form_of(Line(file, line, depth))
            if not is_first:
                return form._replace(text="", code=code)
            return form._replace(code=code) if is_spelt_out or self._is_indirect(form.text) else form

        switches = set(self._graph.positions_with(traits.SET_BANKS))
        lowered = None  # the line for which lowering has just added a switch
        for position in range(len(program.addresses)):
            origin = program.origin(position)
            assert origin
            while waiting and _order(waiting[-1]) < _order(origin):
                add_directive(waiting.pop())
            if (not origin.offset or not position) and origin != lowered:
                self._add_lines(unfolding.up_to(origin))
            depth, code = len(origin.uses), self._code_at(position)
            if position in unwritten:
                self._add(_Form(f"{self._label_at(position)}:", depth=depth))
            form = form_of(origin.file, origin.line, depth, code, not origin.offset, position in spelt_out)
            is_added = position in switches and not form.code and code.split()[0] not in form.text.lower()
            self._add_instruction(form._replace(text=f"  ; added: {code}") if is_added else form)
            lowered = origin if is_added else None
        while waiting:
            add_directive(waiting.pop())
        self._add_lines(unfolding.rest())
        self._place_strays(strays)

    def _branches_to_spell_out(self) -> tuple[set[int], set[int]]:
        """Those whose line names no label, and their destinations where no line has the label either."""
        lines = {at: origin.text for at in self._branches if (origin := self._program.origin(at))}
        unclear = {
            at
            for at, line in lines.items()
            if self._is_indirect(line) or _ENDS_IN_NUMBER.search(re.split(";|//", line)[0])
        }
        texts = self._texts.values() if unclear else ()
        written = {found[1] for text in texts for line in text if (found := _LABEL.match(line))}
        return unclear, {self._branches[at] for at in unclear if self._label_at(self._branches[at]) not in written}

    def _place_strays(self, strays: set[Origin]) -> None:
        if not strays:
            return
        forms = list(self._forms)
        shown = {(forms[form].file, forms[form].line): row for row, form in enumerate(self._rows)}
        for origin in sorted(strays):
            form = self._form_of(Line(origin.file, origin.line, 0))
            self._by_directive[origin] = shown.get((form.file, form.line), len(self._rows))
            if (form.file, form.line) not in shown:
                self._add(form)

    def _add_lines(self, lines: Iterable[Line]) -> None:
        for line in lines:
            self._add(self._form_of(line))

    def _form_of(self, line: Line) -> _Form:
        text = self._prepared(self._texts[line.file][line.number - 1])
        file = self._files.setdefault(line.file, len(self._files))
        return _Form(text, file, line.number, line.depth, int(line.is_unfolded))


def _with_tabs(line: str) -> str:
    return "\t".join(map(printable, line.rstrip().split("\t")))


def _order(origin: Origin) -> list[int]:
    return [*(use.line for use in reversed(origin.uses)), origin.line]
