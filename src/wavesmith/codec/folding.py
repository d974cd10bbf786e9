"""Puts numbers in place of the expressions of an instruction, so that it can be read the quick way.

A statement is parsed once for all the values of its symbols, and an operand once for all the statements that have it.
"""

from __future__ import annotations

from typing import Final

from wavesmith.codec.catalogue import Opcodes
from wavesmith.codec.scanner import Survey
from wavesmith.codec.vocabulary import CONSTANTS, vocabulary_of
from wavesmith.errors import StatementError
from wavesmith.formulas import LONGEST_TEXT, Formula, formula_of
from wavesmith.regexes import regex

_MEMORY: Final = 50_000  # statements, and as many operands
_LONGEST_STATEMENT: Final = 4 * LONGEST_TEXT
_IDLE_BLANKS: Final = regex(r"(?<=[:\[])[ \t]+|(?<![ \t])[ \t]+(?=[:\]])")


class Template:
    """Text with formulas in it. There is a piece of text before the first, and one after each."""

    def __init__(self, text: str) -> None:
        self.texts = [text]
        self.formulas: list[Formula] = []

    def extend(self, separator: str, other: Template) -> None:
        self.texts[-1] += separator + other.texts[0]
        self.texts += other.texts[1:]
        self.formulas += other.formulas

    def filled(self, numbers: dict[str, int]) -> str | None:
        """None if a formula has no value."""
        text, at = self.texts[0], 1
        for formula in self.formulas:
            if (value := formula.value(numbers)) is None:
                return None
            text = f"{text}{_spelt(value)}{self.texts[at]}"
            at += 1
        return text


def _spelt(value: int) -> str:
    """A bare minus could join it to the number before."""
    return str(value) if value >= 0 else f"({value})"


class Folder:
    def __init__(self, opcodes: Opcodes) -> None:
        self._opcodes = opcodes
        self.templates: dict[str, Template] = {}  # by statement
        self._operands: dict[str, Template] = {}

    def learn(self, statement: str, numbers: dict[str, int]) -> Template | None:
        """None unless it looks like an instruction, and each symbol in it is among the numbers."""
        if len(statement) > _LONGEST_STATEMENT:
            return None
        template, mnemonic = Template(""), ""
        for half in statement.split("::"):
            words = half.split(None, 1)
            if len(words) < 2 or not ("::" in statement or self._opcodes.forms(words[0])):
                return None
            template.texts[-1] += f" :: {words[0]}" if mnemonic else words[0]
            mnemonic, separator = words[0], " "
            for text in _split_operands(words[1]):
                text = text.strip(" \t")
                if (operand := self._operands.get(text) or self._learn_operand(text, numbers)) is None:
                    return None
                template.extend(separator, operand)
                separator = ", "
        _keep(self.templates, statement, template)
        return template

    def _learn_operand(self, text: str, numbers: dict[str, int]) -> Template | None:
        """The last one comes with the modifiers."""
        vocabulary, survey = vocabulary_of(self._opcodes), Survey(numbers)
        try:
            if not vocabulary.scanner.scan(text, 0, vocabulary.keywords, survey):
                return None
        except StatementError:
            return None
        if not survey.names.isdisjoint(CONSTANTS):
            return None
        template, at = Template(""), 0
        for start, end in sorted(survey.spans):
            formula = formula_of(text[start:end])
            # A number must not run into its neighbours, as it would in `(1)(2)`.
            if formula is None or text[start - 1 : start] not in " \t,:[(|" or text[end : end + 1] not in " \t,:])|":
                return None
            template.texts[-1] += _IDLE_BLANKS.sub("", text[at:start])
            if formula.is_constant and (value := formula.value(numbers)) is not None:
                template.texts[-1] += _spelt(value)
            else:
                template.formulas.append(formula)
                template.texts.append("")
            at = end
        template.texts[-1] += _IDLE_BLANKS.sub("", text[at:])
        _keep(self._operands, text, template)
        return template


def _split_operands(text: str) -> list[str]:
    """At the commas outside of brackets."""
    operands: list[str] = []
    depth = 0
    for part in text.split(","):
        if depth > 0:
            operands[-1] += "," + part
        else:
            operands.append(part)
        depth += part.count("(") + part.count("[") - part.count(")") - part.count("]")
    return operands


def _keep(templates: dict[str, Template], text: str, template: Template) -> None:
    if len(templates) > _MEMORY:
        templates.clear()
    templates[text] = template
