"""A source as the assembler read it: each macro, repetition and included file below the line that uses it."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from wavesmith.errors import Use
from wavesmith.program import Origin

_REPETITIONS = (".rep", ".rept", ".irp", ".irpc")
_BRACKET = re.compile(r"\s*(?:[\w.$]+:\s*)*\.(?:(macro|rept?|irpc?)|endm|endmacro|endr)\b", re.IGNORECASE)
_COMMENT_OR_LABEL = re.compile(r"\s*(?:[\w.$]+:\s*)?(?:;|//|#|/\*.*\*/\s*$)|\s*[\w.$]+:\s*$")


class Line(NamedTuple):
    file: str
    number: int
    depth: int  # how many uses lead to it
    is_unfolded: bool = False  # the lines that follow stand for it


class _Outline:
    """Where the bodies of macros and repetitions lie in one file."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.openers = [0] * (len(lines) + 1)  # by line: that which opens the innermost body around it
        self.closers: dict[int, int] = {}  # by opener
        self.remarks: list[int] = []  # the comments and labels in bodies
        around = [0]
        for number, line in enumerate(lines, 1):
            self.openers[number] = around[-1]
            if bracket := _BRACKET.match(line):
                if bracket[1]:
                    around.append(number)
                elif around[-1]:
                    self.closers[around.pop()] = number
            elif around[-1] and _COMMENT_OR_LABEL.match(line):
                self.remarks.append(number)


class _Frame:
    """A file or a body that is being shown."""

    def __init__(self, use: Use | None, file: str, start: int, end: int) -> None:
        self.use, self.file, self.start, self.end = use, file, start, end  # the lines lie between the two
        self.shown = start
        self.repeats = use is not None and use.name.lower() in _REPETITIONS


class Unfolding:
    """It is led from one instruction's line to the next, and gives the lines on the way.

    A file has all its lines shown. Of a body, most of which may be conditions that were not met,
    only the comments and labels are shown between the instructions.
    """

    def __init__(self, main: str, texts: Mapping[str, Sequence[str]]) -> None:
        self._texts = texts
        self._outlines: dict[str, _Outline] = {}
        self._frames = [self._whole(None, main)]

    def up_to(self, origin: Origin) -> Iterator[Line]:
        """The lines before this one, whose depth is the number of its uses."""
        frames, uses = self._frames, origin.uses[::-1]
        steps = [*((use.file, use.line) for use in uses), (origin.file, origin.line)]
        shared = 0
        while shared < min(len(uses), len(frames) - 1) and frames[shared + 1].use == uses[shared]:
            shared += 1
        if steps[shared][1] <= frames[shared].shown and not origin.offset:
            # Only the next round of a repetition leads back.
            repeating = next((depth for depth in range(shared, 0, -1) if frames[depth].repeats), None)
            if repeating is not None:
                yield from self._close(shared := repeating)
                yield from self._pass(shared, frames[shared].end)
                frames[shared].shown = frames[shared].start
        yield from self._close(shared)
        for depth in range(shared, len(steps)):
            file, line = steps[depth]
            if depth > shared:
                frames.append(self._opened(uses[depth - 1], file, line))
            if file == frames[depth].file:
                yield from self._pass(depth, line)
                frames[depth].shown = max(frames[depth].shown, line)
            if depth < len(uses):
                yield Line(file, line, depth, True)

    def rest(self) -> Iterator[Line]:
        yield from self._close(0)
        yield from self._pass(0, self._frames[0].end)

    def _whole(self, use: Use | None, file: str) -> _Frame:
        lines = self._texts[file]
        return _Frame(use, file, 0, len(lines) + bool(lines[-1]))  # the last line end starts no line

    def _opened(self, use: Use, file: str, line: int) -> _Frame:
        if use.is_include:
            return self._whole(use, file)
        if file not in self._outlines:
            self._outlines[file] = _Outline(self._texts[file])
        opener = self._outlines[file].openers[line]
        closer = self._outlines[file].closers.get(opener)
        return _Frame(use, file, opener, closer) if closer else _Frame(use, file, line, line)

    def _pass(self, depth: int, end: int) -> Iterator[Line]:
        frame = self._frames[depth]
        numbers: Sequence[int] = range(frame.shown + 1, end)
        if numbers and frame.use and not frame.use.is_include:
            remarks = self._outlines[frame.file].remarks
            numbers = remarks[bisect_right(remarks, frame.shown) : bisect_left(remarks, end)]
        return (Line(frame.file, number, depth) for number in numbers)

    def _close(self, depth: int) -> Iterator[Line]:
        """The frames below that depth."""
        frames = self._frames
        while len(frames) > depth + 1:
            yield from self._pass(len(frames) - 1, frames[-1].end)
            inner, outer = frames.pop(), frames[-1]
            if inner.repeats and inner.start < inner.end and inner.file == outer.file:
                outer.shown = max(outer.shown, inner.end)
                yield Line(inner.file, inner.end, len(frames) - 1, True)
