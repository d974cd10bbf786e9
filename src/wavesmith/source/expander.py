"""Which line comes next: includes, macros, repetitions and conditions."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import repeat

from wavesmith.errors import INCLUDE, LimitError, StatementError, quoted
from wavesmith.formulas import formula_of
from wavesmith.regexes import regex
from wavesmith.source import limits
from wavesmith.source.cursor import Cursor
from wavesmith.source.macros import Body, Parameter, Template, read_argument, read_arguments, read_parameters
from wavesmith.source.symbols import Symbols
from wavesmith.source.text import Context, Files, SourceFile, SourceLine, error_at

Directive = Callable[[Cursor], None]

_DIRECTIVE = regex(r"\.[\w.$]+")
_MEMORY = 4 << 20  # characters of expansions
_REPEATS = (".rept", ".rep", ".irp", ".irpc")
COMPARISONS = {
    ".if": operator.ne, ".ifne": operator.ne, ".ifeq": operator.eq,
    ".ifge": operator.ge, ".ifgt": operator.gt, ".ifle": operator.le, ".iflt": operator.lt,
}  # fmt: skip


class Frame:
    """A context with its statements, and how far they have been read."""

    __slots__ = ("conditions", "context", "position", "rounds", "statements")

    def __init__(
        self, context: Context, statements: list[str], conditions: int, rounds: Iterator[list[str]] | None
    ) -> None:
        self.context, self.statements = context, statements
        self.position = 0  # of the next statement
        self.conditions = conditions  # how many were open when it began
        self.rounds = rounds  # the statements of the repetitions to come


class Expander:
    def __init__(self, main: SourceFile, files: Files, include: Sequence[str], symbols: Symbols) -> None:
        self._files, self._include, self._symbols = files, include, symbols
        self.frames = [Frame(Context(main, 0), main.statements, 0, None)]
        self.files_read = {main: None}
        self.macros: dict[str, Body] = {}
        self.included: set[str] = set()
        self._conditions: list[SourceLine] = []  # those whose chosen branch is being read
        self.is_alternate = False
        self._expansions = self._lines = self._characters = 0
        # By a template's text and the arguments: the statements, and what they count toward the limit of characters.
        self._expanded: dict[tuple[str, ...], tuple[list[str], int]] = {}
        self._remembered = 0
        self._tests: dict[str, Callable[[Cursor], bool]] = {
            **{name: self._comparison(compare) for name, compare in COMPARISONS.items()},
            ".ifdef": lambda cursor: symbols.is_defined(cursor.name()),
            ".ifb": lambda cursor: not cursor.rest(),
            ".ifc": _same_text,
            ".ifeqs": _same_strings,
        }
        for name, opposite in {
            ".ifndef": ".ifdef",
            ".ifnotdef": ".ifdef",
            ".ifnb": ".ifb",
            ".ifnc": ".ifc",
            ".ifnes": ".ifeqs",
        }.items():
            self._tests[name] = _negated(self._tests[opposite])
        self.directives: dict[str, Directive] = {
            **{name: self._conditional(test) for name, test in self._tests.items()},
            ".else": self._leave_branch,
            ".elseif": self._leave_branch,
            ".endif": lambda _: self.close_condition(),
            ".macro": self._define,
            ".purgem": self._purge,
            ".exitm": self._exit,
            ".endm": self._exit,
            ".endmacro": self._exit,
            ".altmacro": lambda _: setattr(self, "is_alternate", True),
            ".noaltmacro": lambda _: setattr(self, "is_alternate", False),
            ".rept": self._repeat,
            ".rep": self._repeat,
            ".irp": self._repeat_with_values,
            ".irpc": self._repeat_with_characters,
            ".include": self._include_file,
            ".end": self._end,
        }

    @property
    def place(self) -> SourceLine:
        """Of the statement that is being read."""
        frame = self.frames[-1]
        return frame.context, frame.position - 1

    def finish_frame(self) -> None:
        frame = self.frames[-1]
        if len(self._conditions) > frame.conditions:
            raise error_at(self._conditions[-1], "this condition has no .endif")
        if frame.rounds:
            try:
                statements = next(frame.rounds, None)
            except StatementError as error:
                raise error_at(frame.context.use or self.place, error.cause) from None
            if statements is not None:
                frame.statements, frame.position = statements, 0
                return
        self.frames.pop()

    def take_until(self, closers: Sequence[str], openers: Sequence[str] = ()) -> list[str]:
        """The statements up to the directive that closes the current one, which is passed over."""
        frame, depth = self.frames[-1], 0
        start = frame.position
        for index, name in self._directives_ahead():
            depth += (name in openers) - (name in closers)
            if depth < 0:
                frame.position = index + 1
                return frame.statements[start:index]
        raise StatementError(f"no {closers[0]} closes this")

    def pass_over(self, directive: str, place: SourceLine) -> list[str] | None:
        """After an error in a directive, go on past the block that it opens. None if it opens none."""
        frame = self.frames[-1]
        is_open = bool(self._conditions) and self._conditions[-1][0] is place[0]
        openers: Sequence[str]
        if directive in self._tests or (directive in (".else", ".elseif") and is_open):
            closers, openers = [".endif"], list(self._tests)
            if is_open and (directive not in self._tests or self._conditions[-1][1] == place[1]):
                self._conditions.pop()
        elif directive in _REPEATS:
            closers, openers = [".endr"], _REPEATS
        elif directive == ".macro":
            closers, openers = [".endm", ".endmacro"], [".macro"]
        elif directive == ".amdgpu_metadata":
            closers, openers = [".end_amdgpu_metadata"], []
        else:
            return None
        frame.position = place[1] + 1
        return self.take_until(closers, openers)

    def _directives_ahead(self) -> Iterator[tuple[int, str]]:
        frame = self.frames[-1]
        statements = frame.statements
        for index in range(frame.position, len(statements)):
            if statements[index].startswith(".") and (found := _DIRECTIVE.match(statements[index])):
                yield index, found[0].lower()

    # Conditions.

    @staticmethod
    def _comparison(compare: Callable[[int, int], bool]) -> Callable[[Cursor], bool]:
        return lambda cursor: compare(cursor.number(), 0)

    def _conditional(self, test: Callable[[Cursor], bool]) -> Directive:
        def run(cursor: Cursor) -> None:
            self._conditions.append(self.place)
            holds = test(cursor)
            cursor.end()
            if not holds:
                self._skip_branches(choosing=True)

        return run

    def open_condition(self, holds: bool) -> None:
        self._conditions.append(self.place)
        if not holds:
            self._skip_branches(choosing=True)

    def _skip_branches(self, choosing: bool) -> None:
        """Go on after the `.endif` or, if still `choosing`, in the first branch that holds."""
        frame, depth = self.frames[-1], 0
        for index, name in self._directives_ahead():
            depth += (name in self._tests) - (name == ".endif")
            if depth < 0 or (choosing and not depth and name in (".else", ".elseif")):
                frame.position = index + 1
                if frame.statements[index] == ".endif":
                    self.close_condition()
                    return
                cursor = Cursor(frame.statements[index], len(name), self._symbols)
                try:
                    holds = name != ".elseif" or cursor.number()
                    cursor.end()
                except StatementError as error:
                    raise error_at(self.place, error.cause, cursor.text[error.position :]) from None
                if depth < 0:
                    self.close_condition()
                if holds:
                    return
        raise error_at(self._conditions[-1], "this condition has no .endif")

    def _leave_branch(self, cursor: Cursor) -> None:
        if len(self._conditions) <= self.frames[-1].conditions:
            raise StatementError("no .if comes before this")
        cursor.rest()
        self._skip_branches(choosing=False)

    def close_condition(self) -> None:
        if len(self._conditions) <= self.frames[-1].conditions:
            raise StatementError("no .if comes before this .endif")
        self._conditions.pop()

    # Macros and repetitions.

    def _body(self, parameters: list[Parameter], closers: Sequence[str], openers: Sequence[str]) -> Body:
        context, index = self.place
        return Body(context.file, context.first + index + 1, self.take_until(closers, openers), parameters)

    def _define(self, cursor: Cursor) -> None:
        name = cursor.name()
        if name in self.macros:
            raise StatementError(f"the macro {quoted(name)} is already defined")
        self.macros[name] = self._body(read_parameters(cursor), (".endm", ".endmacro"), (".macro",))

    def _purge(self, cursor: Cursor) -> None:
        if not self.macros.pop(name := cursor.name(), None):
            raise StatementError(f"the macro {quoted(name)} is not defined")

    def call(self, name: str, cursor: Cursor) -> None:
        body = self.macros[name]
        self.enter(name, body, read_arguments(cursor, name, body.parameters, self.is_alternate))

    def enter(self, name: str, body: Body, arguments: list[str]) -> None:
        statements = self._expand(body, arguments)
        self._expansions += 1
        self._push(body.file, body.first, name, statements)

    def _expand(self, body: Body, arguments: list[str], counts_macros: bool = True) -> list[str]:
        """Equal expansions are one list, which nobody changes."""
        style = self.is_alternate, counts_macros
        if (template := body.templates.get(style)) is None:
            template = body.templates[style] = Template(body, self.is_alternate, counts_macros)
        values = [*arguments, str(self._expansions), str(body.uses)] if template.has_counter else arguments
        body.uses += 1
        key = (template.text, *values)
        if known := self._expanded.get(key):
            self._spend(len(body.statements) or 1, known[1])
            return known[0]
        characters = len(template.text) + sum([len(values[field]) for field in template.fields])
        self._spend(len(body.statements) or 1, characters)
        statements = list(map(str.strip, template.text.format(*values).split("\n")))
        if not template.has_counter:
            self._remembered += characters + sum(map(len, values)) + 64 * len(statements)
            if self._remembered > _MEMORY:
                self._expanded.clear()
                self._remembered = 0
            self._expanded[key] = statements, characters
        return statements

    def _spend(self, lines: int, characters: int) -> None:
        self._lines += lines
        self._characters += characters
        if self._lines > limits.MAX_EXPANDED_LINES:
            raise LimitError(f"the source expands to more than {limits.MAX_EXPANDED_LINES:,} lines")
        if self._characters > limits.MAX_EXPANDED_CHARACTERS:
            raise LimitError(f"the source expands to more than {limits.MAX_EXPANDED_CHARACTERS >> 20} MiB of text")

    def _push(
        self, file: SourceFile, first: int, name: str, statements: list[str], rounds: Iterator[list[str]] | None = None
    ) -> None:
        if len(self.frames) > limits.MAX_DEPTH:
            raise LimitError(f"macros, repetitions and includes are nested more than {limits.MAX_DEPTH} deep")
        self.frames.append(Frame(Context(file, first, self.place, name), statements, len(self._conditions), rounds))

    def _push_rounds(self, name: str, parameters: list[Parameter], rounds: Iterable[list[str]], count: int) -> None:
        frame = self.frames[-1]
        start = frame.position
        body = self._body(parameters, (".endr",), _REPEATS)
        end, frame.position = frame.position, start  # so that the directive is the place of the use
        if self._lines + count * _least_lines(body.statements) > limits.MAX_EXPANDED_LINES:
            self._spend(limits.MAX_EXPANDED_LINES + 1, 0)
        expansions = map(partial(self._expand, body, counts_macros=bool(parameters)), rounds)
        self._push(body.file, body.first, name, [], expansions)
        frame.position = end

    def _repeat(self, cursor: Cursor) -> None:
        count = cursor.number()
        if count < 0:
            raise StatementError("the count of a .rept is negative")
        cursor.end()
        self._push_rounds(".rept", [], repeat([], count), count)

    def _repeat_with_values(self, cursor: Cursor) -> None:
        name, values = cursor.name(), []
        cursor.expect(",")
        while not cursor.is_done:
            values.append([read_argument(cursor, self.is_alternate)])
            cursor.takes(",")
        self._push_rounds(".irp", [Parameter(name)], values, len(values))

    def _repeat_with_characters(self, cursor: Cursor) -> None:
        name = cursor.name()
        cursor.expect(",")
        text = read_argument(cursor, False)
        cursor.end()
        self._push_rounds(".irpc", [Parameter(name)], map(list, text), len(text))

    def _exit(self, _: Cursor) -> None:
        frame = self.frames[-1]
        if frame.context.is_whole_file:
            raise StatementError("this is not inside a macro")
        del self._conditions[frame.conditions :]
        self.frames.pop()

    def _end(self, _: Cursor) -> None:
        self._conditions.clear()
        self.frames.clear()

    # Files.

    def find(self, name: str) -> str:
        if path := self._files.find(name, self._include, self.frames[-1].context.file.path):
            self.included.add(path)
            return path
        raise StatementError(f"cannot find {quoted(name)}; name its folder with -I")

    def _include_file(self, cursor: Cursor) -> None:
        file = self._files.open(self.find(cursor.string()))
        cursor.end()
        self._spend(len(file.statements), len(file.text))
        self.files_read[file] = None
        self._push(file, 0, INCLUDE, file.statements)


def _least_lines(statements: list[str]) -> int:
    """What a body is sure to expand to, with the repetitions in it whose counts are constant."""
    own = len(statements) or 1
    lines, times = own, [1]  # how often each open block is sure to be read
    for statement in statements:
        found = _DIRECTIVE.match(statement) if statement.startswith(".") else None
        name = found[0].lower() if found else ""
        if name in (".endr", ".endif", ".endm", ".endmacro") and len(times) > 1:
            times.pop()
        elif name in (".exitm", ".end", ".endm", ".endmacro"):
            return own
        lines += times[-1] if len(times) > 1 else 0
        if name in (".rept", ".rep"):
            formula = formula_of(statement[len(name) :])
            times.append(times[-1] * min(max((formula and formula.value({})) or 0, 0), limits.MAX_EXPANDED_LINES))
        elif name.startswith((".if", ".irp", ".macro")):
            times.append(0)
        if lines > limits.MAX_EXPANDED_LINES or len(times) > limits.MAX_DEPTH:
            break
    return lines


def _negated(test: Callable[[Cursor], bool]) -> Callable[[Cursor], bool]:
    return lambda cursor: not test(cursor)


def _same_text(cursor: Cursor) -> bool:
    left, comma, right = cursor.rest().partition(",")
    if not comma:
        raise cursor.fail("expected ','")
    return left.strip() == right.strip()


def _same_strings(cursor: Cursor) -> bool:
    left = cursor.string()
    cursor.expect(",")
    return left == cursor.string()
