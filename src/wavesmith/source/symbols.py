"""The symbols of a source while it is read."""

from __future__ import annotations

from collections.abc import Callable

from wavesmith.deferred import Address, Deferred, Symbol
from wavesmith.errors import StatementError, quoted
from wavesmith.expressions import wrapped
from wavesmith.isa import registers
from wavesmith.isa.targets import Target
from wavesmith.source.text import SourceLine

VGPR_COUNT = ".amdgcn.next_free_vgpr"
_COUNTED_FILES = {VGPR_COUNT: "v", ".amdgcn.next_free_sgpr": "s"}
_VERSION = (".amdgcn.gfx_generation_number", ".amdgcn.gfx_generation_minor", ".amdgcn.gfx_generation_stepping")
_OLDER_VERSION = (".option.machine_version_major", ".option.machine_version_minor", ".option.machine_version_stepping")


class Symbols:
    def __init__(
        self,
        target: Callable[[], Target],
        here: Callable[[], Address],
        place: Callable[[], SourceLine],
        recount: Callable[[], None],
    ) -> None:
        """`recount` is called when the source sets a count of registers, so that what was counted no longer is."""
        self._target, self._here, self._place, self._recount = target, here, place, recount
        self.vgpr_counts: list[tuple[SourceLine, int]] = []  # each reading of VGPR_COUNT, with what it gave
        self.named: dict[str, Symbol] = {}
        self.numbers: dict[str, int] = {}  # those of the named that are plain numbers now
        self.keeps_places = False
        self.places: dict[str, set[tuple[str, int]]] = {}  # the files and lines that define each, if they are kept
        self.used_registers = 0  # since the symbols that count them were last brought up to date
        self._counts = dict.fromkeys(_COUNTED_FILES, 0)
        self._labels: set[str] = set()
        self._numeric: dict[str, Symbol] = {}  # by `1b` and `1f`

    @property
    def target(self) -> Target:
        return self._target()

    def lookup(self, name: str) -> int | Deferred:
        if symbol := self.named.get(name):
            return symbol.value if isinstance(symbol.value, int) else symbol
        if name == ".":
            return self._here()
        if name[0].isdigit() and name[:-1].isdigit():
            if name not in self._numeric and name.endswith("b"):
                raise StatementError(f"no label {name[:-1]}: comes before {name}")
            return self._numeric.setdefault(name, Symbol(name))
        predefined = self._predefined(name)
        if name == VGPR_COUNT:
            self.vgpr_counts.append((self._place(), predefined or 0))
        return self.named.setdefault(name, Symbol(name)) if predefined is None else predefined

    def _predefined(self, name: str) -> int | None:
        if name in _COUNTED_FILES:
            return self._register_counts()[name]
        for names in (_VERSION, _OLDER_VERSION):
            if name in names:
                return self.target.version[names.index(name)]
        return None

    def _register_counts(self) -> dict[str, int]:
        for name, file in _COUNTED_FILES.items():
            if needed := registers.highest(self.used_registers, file):  # a negative count stays until then
                self._counts[name] = max(self._counts[name], needed)
        self.used_registers = 0
        return self._counts

    def is_defined(self, name: str) -> bool:
        if name in self.named:
            return self.named[name].value is not None
        # llvm-mc has dropped the older names for HSA, so sources define them, and insist that nothing else has.
        return name not in _OLDER_VERSION and self._predefined(name) is not None

    def assign(self, name: str, value: int | Deferred) -> None:
        if name in self._labels:
            raise StatementError(f"{quoted(name)} is already defined as a label")
        if self.keeps_places:
            context, index = self._place()
            self.places.setdefault(name, set()).add((context.file.path, context.first + index + 1))
        if name in _COUNTED_FILES:
            if not isinstance(value, int):
                raise StatementError(f"{name} must be an absolute expression")
            self._register_counts()[name] = value
            self._recount()
            return
        if isinstance(value, int) and value == wrapped(value):
            self.numbers[name] = value
        else:
            self.numbers.pop(name, None)
        if (symbol := self.named.get(name)) and symbol.value is None:
            symbol.value = value
        else:
            self.named[name] = Symbol(name, value)

    def label(self, name: str) -> None:
        if name.isdigit():
            symbol = self._numeric[f"{name}b"] = self._numeric.pop(f"{name}f", Symbol(f"{name}b"))
            symbol.value = self._here()
            return
        if name in self._labels or (name in self.named and self.named[name].value is not None):
            raise StatementError(f"{quoted(name)} is already defined")
        self.assign(name, self._here())
        self._labels.add(name)
