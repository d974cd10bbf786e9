"""The `--arg` values of `run`, and what becomes of its arrays afterwards."""

from __future__ import annotations

import hashlib
import io
import os
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Final, NamedTuple

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from wavesmith.cli.outputs import Destination, Inputs, make_folder
from wavesmith.errors import Error, quoted, suggestion
from wavesmith.machine.arguments import bind
from wavesmith.machine.parameters import Parameter
from wavesmith.program import Entry

TYPES: Final[dict[str, np.dtype[Any]]] = {
    **{f"{kind}{8 * size}": np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)},
    **{f"f{8 * size}": np.dtype(f"f{size}") for size in (2, 4, 8)},
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "fp8": np.dtype(ml_dtypes.float8_e4m3fn),
    "bf8": np.dtype(ml_dtypes.float8_e5m2),
    "fp8fnuz": np.dtype(ml_dtypes.float8_e4m3fnuz),
    "bf8fnuz": np.dtype(ml_dtypes.float8_e5m2fnuz),
}
_NAMES: Final = {kind: name for name, kind in TYPES.items()}
_KEYED: Final = re.compile(r"([\w.$]+)=(.*)", re.DOTALL)
_FILE: Final = re.compile(r"(.*\.npy)(?::(\w+))?", re.IGNORECASE | re.DOTALL)
_TYPED: Final = re.compile(r"(\w+)(?:\[([^\]]*)\](?::(.+))?|:(.+))")
_FORMS: Final = "5, i32:5, null, x.npy, f32[64,64], f16[64]:random or bytes:01ff"
_PIECE: Final = 1 << 20  # elements at a time, so that no large array is copied
_SHOWN: Final = 6


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--arg", action="append", default=[], metavar="[KEY=]VALUE", help=f"{_FORMS}; KEY is a name or a byte offset"
    )
    parser.add_argument("-o", dest="output", metavar="DIR", help="save the arrays that changed here, as NAME.npy")
    parser.add_argument("--in-place", action="store_true", help="write the .npy files that changed back")


def integer(text: str) -> int | None:
    for base in (10, 0):
        with suppress(ValueError):
            return int(text, base)
    return None


def type_named(name: str) -> np.dtype[Any]:
    if name not in TYPES:
        raise Error(f"unknown type {quoted(name)}{suggestion(name, TYPES) or '; the types are ' + ', '.join(TYPES)}")
    return TYPES[name]


class _Array(NamedTuple):
    parameter: Parameter
    data: NDArray[Any]
    path: str | None
    digest: bytes  # before the launch

    @property
    def has_changed(self) -> bool:
        return _digest(self.data) != self.digest

    @property
    def file_name(self) -> str:
        number, name = self.parameter.number, self.parameter.name
        place = f"offset{self.parameter.offset}" if number is None else f"arg{number}"
        return (name if re.fullmatch(r"[A-Za-z_]\w{,99}", name) else place) + ".npy"


class Values:
    def __init__(self, arguments: Namespace, kernel: Entry) -> None:
        self._folder: str | None = arguments.output
        self._read: dict[str, NDArray[Any]] = {}  # by real path: a file that is given twice is one array
        keyed = [_KEYED.fullmatch(text) for text in arguments.arg]
        if any(keyed) and not all(keyed):
            raise Error("give a name or an offset to every --arg, or to none")
        texts = [found[2] if found else text for found, text in zip(keyed, arguments.arg, strict=True)]
        keys = [found[1] if (at := integer(found[1])) is None else at for found in keyed if found]
        if twice := [key for key in keys if keys.count(key) > 1]:
            raise Error(f"--arg {twice[0]} is given twice")
        values = [self._value(text, seed) for seed, text in enumerate(texts)]
        self.for_launch = dict(zip(keys, values, strict=True)) if keys else values
        self._arrays = [
            _Array(given.parameter, given.value, (found := _FILE.fullmatch(text)) and found[1], _digest(given.value))
            for given, text in zip(bind(kernel, self.for_launch), texts, strict=True)
            if isinstance(given.value, np.ndarray)
        ]

    def _value(self, text: str, seed: int) -> object:
        try:
            if found := _FILE.fullmatch(text):
                return self._file(found[1], found[2])
            if found := _TYPED.fullmatch(text):
                name, shape, filling, number = found.groups()
                if name == "bytes" and number:
                    return bytes.fromhex(number)
                kind = type_named(name)
                return _scalar(number, kind) if shape is None else _new_array(shape, kind, filling or "0", seed)
            return None if text == "null" else float(text) if (whole := integer(text)) is None else whole
        except ValueError:
            raise Error(f"--arg takes such as {_FORMS}, not {quoted(text)}") from None
        except MemoryError:
            raise Error(f"--arg {quoted(text)} needs more memory than there is") from None
        except Error as error:
            raise Error(f"--arg {quoted(text)}: {error}") from None

    def _file(self, path: str, type_name: str | None) -> NDArray[Any]:
        if (real := os.path.realpath(path)) not in self._read:
            try:
                with open(path, "rb") as file:
                    self._read[real] = np.lib.format.read_array(file, allow_pickle=False)
            except OSError as error:
                raise Error(error.strerror or str(error)) from None
            except Exception as error:  # NumPy's reader of headers passes on whatever Python's parser raises
                raise Error(f"it is not an array that NumPy can read: {error}") from None
        array = self._read[real]
        if not array.dtype.isnative:
            raise Error("its numbers are big-endian, and a GPU's are little-endian")
        if type_name and type_named(type_name).itemsize != array.itemsize:
            raise Error(f"its elements have {array.itemsize} bytes, so they are not {type_name}")
        return array.view(TYPES[type_name]) if type_name else array

    def _destinations(self) -> dict[str, _Array]:
        names = [one.file_name for one in self._arrays]
        return {
            os.path.join(self._folder, name if names.count(name) == 1 else f"offset{one.parameter.offset}.npy"): one
            for name, one in zip(names, self._arrays, strict=True)
            if self._folder is not None
        }

    def protect(self, others: Inputs) -> None:
        """Before the launch, which may be long."""
        for path in self._destinations():
            others.protect_from(path)
            Inputs(self._read).protect_from(path)
        if self._folder is not None:
            make_folder(self._folder)

    def summaries(self) -> list[str]:
        changed = [f"{one.parameter.title}: {_summary(one.data)}" for one in self._arrays if one.has_changed]
        return changed or ["No array has changed."] * bool(self._arrays)

    def files(self, in_place: bool) -> dict[Destination, bytes]:
        wanted = self._destinations() | {one.path: one for one in self._arrays if one.path and in_place}
        # A new array that stays as it was may well be the result.
        return {path: _saved(one.data) for path, one in wanted.items() if one.path is None or one.has_changed}


def _scalar(text: str, kind: np.dtype[Any]) -> Any:
    if kind.kind in "iu":
        if (number := integer(text)) is None:
            raise Error(f"{quoted(text)} is not a whole number")
        if -(1 << 8 * kind.itemsize - 1) <= number < 1 << 8 * kind.itemsize:
            return np.array(number % 2**64, np.uint64).astype(kind)[()]
    else:
        with np.errstate(all="ignore"):
            value = np.array(float(text)).astype(kind)[()]
        if np.isfinite(value) or str(float(value)) == str(float(text)):
            return value
    raise Error(f"{text} does not fit {_NAMES[kind]}")


def _new_array(sizes: str, kind: np.dtype[Any], filling: str, seed: int) -> NDArray[Any]:
    array, random = np.zeros([int(size) for size in re.split("[,x]", sizes)], kind), np.random.default_rng(seed)
    if filling not in ("random", "range"):
        array.fill(_scalar(filling, kind))
        return array
    for number, piece in enumerate(_pieces(array)):
        if filling == "range":
            values: NDArray[Any] = number * _PIECE + np.arange(len(piece))
        else:
            values = random.integers(0, 100, len(piece)) if kind.kind in "iu" else random.uniform(-1, 1, len(piece))
        with np.errstate(all="ignore"):
            piece[:] = values.astype(kind)
    return array


def _pieces(array: NDArray[Any]) -> Iterator[NDArray[Any]]:
    flat = array.ravel("K")
    return (flat[at : at + _PIECE] for at in range(0, len(flat), _PIECE))


def _digest(array: NDArray[Any]) -> bytes:
    return hashlib.sha256(array.ravel("K").view(np.uint8).data).digest()


def _summary(array: NDArray[Any]) -> str:
    name = _NAMES.get(array.dtype)
    first = " ".join(map(str, array.flat[:_SHOWN])) + " ..." * (array.size > _SHOWN)
    facts = [f"{name or array.dtype}[{','.join(map(str, array.shape))}] = {first}"]
    if name:
        lows, highs, total, finite = [], [], 0.0, 0
        for piece in _pieces(array):
            if len(numbers := piece[np.isfinite(piece)]):
                lows.append(numbers.min())
                highs.append(numbers.max())
                total, finite = total + float((numbers.astype(float) / array.size).sum()), finite + len(numbers)
        facts += [f"from {min(lows)!s} to {max(highs)!s}, mean {total / finite * array.size:.6g}"] if finite else []
        facts += [f"{array.size - finite:,} not finite"] * (finite < array.size)
    return "; ".join(facts)


def _saved(array: NDArray[Any]) -> bytes:
    """The format has no names for bf16 and fp8, so those are saved as plain bytes."""
    is_foreign = array.dtype.type.__module__ == ml_dtypes.__name__
    np.save(file := io.BytesIO(), array.view(f"V{array.itemsize}") if is_foreign else array)
    return file.getvalue()
