"""All the values that a term may have, over all paths, where there are few."""

from __future__ import annotations

from itertools import product
from math import prod
from typing import Final

from wavesmith.analysis.graph import Block
from wavesmith.analysis.values.contents import Contents
from wavesmith.analysis.values.terms import Kind, Term

_MOST_COMBINATIONS: Final = 1024
_DEEPEST: Final = 100  # operations on top of each other


class Possible:
    """A value is a constant, an address in the code, or a term that is no better known."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._merges: dict[Term, tuple[Block, int]] = {
            term: (block, bit) for block, merged in contents.merged.items() for bit, term in merged.items()
        }
        self._found: dict[Term, frozenset[Term]] = {}

    def of(self, term: Term, depth: int = 0) -> frozenset[Term]:
        if term not in self._found:
            self._found[term] = frozenset([term])  # for a value that a loop computes from itself
            if depth < _DEEPEST:
                self._found[term] = frozenset(
                    [value for source in self._sources(term) for value in self._computed(source, depth)]
                )
        return self._found[term]

    def _sources(self, term: Term) -> list[Term]:
        """Through the merges and selections that only pass a value on."""
        view, seen, pending = self._contents.view, {term}, [term]
        sources: list[Term] = []
        while pending:
            one = pending.pop()
            if one is not term and one in self._found and self._found[one] != {one}:
                sources += self._found[one]
                continue
            if one in self._merges:
                block, bit = self._merges[one]
                earlier = [self._contents.leaving[before][bit] for before in view.predecessors[block]]
                sources += [one] * (block in view.roots)
            elif one.kind is Kind.SELECT:
                earlier = list(one.inputs[1:])
            else:
                sources.append(one)
                continue
            pending += [each for each in dict.fromkeys(earlier) if each not in seen]
            seen.update(earlier)
        return sources

    def _computed(self, term: Term, depth: int) -> list[Term]:
        terms = self._contents.terms
        if self._is_known(term):
            return [term]
        choices = [self.of(one, depth + 1) for one in term.inputs]
        is_few = prod(map(len, choices)) <= _MOST_COMBINATIONS
        if choices and is_few and all(self._is_known(value) for values in choices for value in values):
            return [terms.rebuilt(term, list(inputs)) for inputs in product(*choices)]
        listed = term.range.listed(_MOST_COMBINATIONS)  # such as the masked index into a table of jumps
        return [term] if listed is None else [terms.constant(word) for word in listed]

    def _is_known(self, term: Term) -> bool:
        return term.kind is Kind.CONSTANT or term.base is self._contents.terms.code_base
