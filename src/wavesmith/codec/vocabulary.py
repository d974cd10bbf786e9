"""The words of a layout that are no symbols."""

from __future__ import annotations

from functools import cache

from wavesmith.codec.catalogue import Opcodes
from wavesmith.codec.scanner import Scanner
from wavesmith.codec.scheduling import VERSION_BITS, VERSIONS
from wavesmith.codec.styles import STYLES
from wavesmith.deferred import Deferred, Scope

CONSTANTS = VERSIONS | VERSION_BITS  # in an instruction, these hide symbols of the same name


class Watch:
    """Notes whether a statement names any symbol. If not, it means the same everywhere."""

    def __init__(self, scope: Scope) -> None:
        self.scope, self.used = scope, False

    def lookup(self, name: str) -> int | Deferred:
        if name in CONSTANTS:
            return CONSTANTS[name]
        self.used = True
        return self.scope.lookup(name)


class Vocabulary:
    def __init__(self, opcodes: Opcodes) -> None:
        layout = opcodes.layout
        modifiers = {one for format in layout.formats.values() for one in format.modifiers.values()}
        words = {
            word
            for one in modifiers
            for word in [one.keyword, *one.names.values(), *one.also, *one.in_context[1].values()]
        }
        styles = [style(layout, 16) for style in STYLES.values()]
        names = {name for style in styles for name in style.names} | {word.partition(":")[2] for word in words}
        calls = {name for style in styles for name in style.calls}
        self.keywords = {word.partition(":")[0] for word in words}  # of all modifiers
        self.scanner = Scanner(opcodes.target, opcodes.register_names, calls, names)


vocabulary_of = cache(Vocabulary)
