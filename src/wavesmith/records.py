"""`Record` is a `NamedTuple` for the modules that load at start-up. Public types, and those that mypyc makes, are real.

Python compiles a constructor for each named tuple, and sixty of them would take a tenth of a short run.
"""

from collections import namedtuple
from typing import TYPE_CHECKING

__all__ = ["Record"]

if TYPE_CHECKING:
    from typing import NamedTuple as Record
else:
    # Its fields read any tuple, and do so faster than a property would.
    _Widest = namedtuple("_Widest", [f"field{index}" for index in range(32)])

    class _WithFields(type):
        def __new__(cls, name, bases, namespace):
            made = super().__new__(cls, name, bases, namespace | {"__slots__": ()})
            made._fields = made.__match_args__ = tuple(made.__annotations__)
            made._defaults = tuple(map(namespace.get, made._fields))
            for index, field in enumerate(made._fields):
                setattr(made, field, getattr(_Widest, _Widest._fields[index]))
            return made

    class Record(tuple, metaclass=_WithFields):
        def __new__(cls, *values, **named):
            """It leaves the checking of its arguments to mypy."""
            made = tuple.__new__(cls, values + cls._defaults[len(values) :])
            return made._replace(**named) if named else made

        def _replace(self, **changes):
            values = list(self)
            for field, value in changes.items():
                values[self._fields.index(field)] = value
            return tuple.__new__(type(self), values)

        def _asdict(self):
            return dict(zip(self._fields, self, strict=True))

        def __getnewargs__(self):
            return tuple(self)

        def __repr__(self):
            return f"{type(self).__name__}({', '.join(f'{field}={one!r}' for field, one in self._asdict().items())})"
