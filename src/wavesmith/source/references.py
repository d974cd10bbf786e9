"""Fills in what an expression comes to once all is read, or leaves a relocation for it."""

from wavesmith.codec.constants import fits
from wavesmith.deferred import Address, Deferred, Linked, Operation, Symbol
from wavesmith.errors import StatementError, quoted, suggestion
from wavesmith.expressions import constant, evaluate
from wavesmith.objfile import image
from wavesmith.objfile.image import Reference, Relocation, Section
from wavesmith.records import Record
from wavesmith.source.symbols import Symbols


class _Sum(Record):
    """`added - subtracted + number`, which is all that a relocation can express."""

    added: Symbol | Address
    subtracted: Address | None
    number: int
    specifier: str


class References:
    def __init__(self, symbols: Symbols, relocatable: bool) -> None:
        self._symbols, self._relocatable = symbols, relocatable
        self.declared: dict[str, image.Symbol] = {}  # those with a binding, type, size or visibility

    def declare(self, name: str) -> image.Symbol:
        if name not in self.declared:
            self.declared[name] = image.Symbol(name)
        return self.declared[name]

    def object_symbols(self) -> list[image.Symbol]:
        found = []
        for name in self._symbols.named | self.declared:
            value = self._symbols.named.get(name)
            is_defined = value is not None and value.value is not None
            if name not in self.declared and (name.startswith(".L") or not is_defined):
                continue
            symbol = self.declare(name)
            outcome = evaluate(value, self._symbols.target) if value else None
            if isinstance(outcome, Address) and isinstance(outcome.section, Section):
                symbol.section, symbol.offset = outcome.section, outcome.offset
            elif isinstance(outcome, Address | int):
                symbol.is_absolute, symbol.offset = True, outcome if isinstance(outcome, int) else outcome.offset
            elif is_defined:
                continue  # another name for something undefined, which references see through
            elif symbol.binding == image.LOCAL:
                symbol.binding = image.GLOBAL
            found.append(symbol)
        return found

    def branch(self, section: Section, offset: int, value: Deferred) -> None:
        outcome = evaluate(value, self._symbols.target)
        if isinstance(outcome, Address) and outcome.section is section:
            distance = (outcome.offset - offset - 4) // 4
        elif (number := constant(value, self._symbols.target)) is not None:
            distance = number
        else:
            self._relocate(section, offset, self._sum(value), Reference.REL16)
            return
        if not -0x8000 <= distance < 0x8000:
            raise StatementError("the branch is further than its 16 bits reach")
        _store(section, offset, 2, distance)

    def fill(self, section: Section, offset: int, size: int, value: Deferred, *, is_literal: bool = False) -> None:
        """A bare label as an instruction's literal is relative to the literal's own address, as in llvm-mc."""
        if (number := constant(value, self._symbols.target)) is not None:
            _store(section, offset, size, number)
            return
        terms = self._sum(value)
        if size < 4 or (terms.subtracted and (terms.subtracted.section is not section or terms.specifier)):
            raise StatementError("no relocation can express this address")
        if terms.subtracted:
            terms = terms._replace(number=terms.number + offset - terms.subtracted.offset)
        plain = ("REL" if terms.subtracted or is_literal else "ABS") + str(8 * size)
        place = evaluate(terms.added, self._symbols.target)
        if (
            is_literal
            and not terms.specifier
            and isinstance(place, Address)
            and place.section is section
            and not self._is_global(terms.added)
        ):
            _store(section, offset, size, place.offset + terms.number - offset)
            return
        self._relocate(section, offset, terms, Reference[terms.specifier.upper().replace("@", "_") or plain])

    def relative(self, section: Section, offset: int, value: Deferred, kind: Reference, addend: int) -> None:
        self._relocate(section, offset, self._sum(Operation("+", (value, addend))), kind)

    def _relocate(self, section: Section, offset: int, terms: _Sum, kind: Reference) -> None:
        added = terms.added
        place = evaluate(added, self._symbols.target)
        name = added.name if isinstance(added, Symbol) else ""
        is_global = self._is_global(added)
        if isinstance(place, Address) and isinstance(place.section, Section) and not is_global:
            if "GOT" not in kind.name:
                section.relocations.append(Relocation(offset, kind, place.section.symbol, place.offset + terms.number))
                return
        elif not is_global and not isinstance(place, Address):
            is_external = kind != Reference.REL16 and (self._relocatable or terms.specifier or kind == Reference.ABS64)
            if not is_external or name.startswith(".L") or name[:1].isdigit():
                defined = (name for name, symbol in self._symbols.named.items() if symbol.value is not None)
                what = "label" if kind == Reference.REL16 else "symbol"
                raise StatementError(f"undefined {what} {quoted(name)}{suggestion(name, defined)}")
        if not name or name[0].isdigit():
            raise StatementError("this relocation needs a symbol with a name")
        section.relocations.append(Relocation(offset, kind, self.declare(name), terms.number))

    def _is_global(self, term: Symbol | Address) -> bool:
        return (
            isinstance(term, Symbol) and term.name in self.declared and self.declared[term.name].binding != image.LOCAL
        )

    def _sum(self, value: Deferred) -> _Sum:
        pending: list[tuple[int | Deferred, int]] = [(value, 1)]
        terms: dict[int, Symbol | Address] = {}
        total, specifier = 0, ""
        while pending:
            part, sign = pending.pop()
            if (number := constant(part, self._symbols.target)) is not None:
                total += sign * number
            elif isinstance(part, Operation) and part.name in ("+", "-"):
                pending += [(part.arguments[0], sign), (part.arguments[1], sign if part.name == "+" else -sign)]
            elif isinstance(part, Linked) and part.specifier:
                specifier = part.specifier
                pending.append((part.value, sign))
            elif isinstance(part, Symbol) and part.value is not None and not isinstance(part.value, Address):
                pending.append((part.value, sign))
            elif isinstance(part, Symbol | Address) and sign not in terms:
                terms[sign] = part
            else:
                terms.clear()
                break
        subtracted = evaluate(terms[-1], self._symbols.target) if -1 in terms else None
        if 1 not in terms or not isinstance(subtracted, Address | None):
            outcome = evaluate(value, self._symbols.target)

            raise StatementError(
                f"undefined symbol {quoted(outcome.name)}"
                if isinstance(outcome, Symbol)
                else "no relocation can express this address"
            )
        return _Sum(terms[1], subtracted, (total + (1 << 63)) % (1 << 64) - (1 << 63), specifier)


def packed(number: int, size: int) -> bytes:
    if not fits(number, 8 * size):
        raise StatementError(f"{number} does not fit in {8 * size} bits")
    return (number % (1 << 8 * size)).to_bytes(size, "little")


def _store(section: Section, offset: int, size: int, number: int) -> None:
    section.data[offset : offset + size] = packed(number, size)
