"""Where results go, and how they are written so that no input and no old file is lost."""

from __future__ import annotations

import errno
import os
import signal
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from enum import Enum

from wavesmith.errors import Error
from wavesmith.inputs import STDIN

_MOST_LINKS = 40  # in one chain, as Linux has it


class Stream(Enum):
    STDOUT = "-"


Destination = str | Stream


def destination(argument: str) -> Destination:
    return Stream.STDOUT if argument == Stream.STDOUT.value else argument


def names_folder(output: Destination) -> bool:
    return isinstance(output, str) and (output.endswith(os.sep) or os.path.isdir(output))


def is_stream(output: Destination) -> bool:
    """Something that is written to, and cannot be replaced: a device, a pipe, or a file that the shell has opened."""
    if output is Stream.STDOUT or _descriptor_named(output) is not None:
        return True
    return os.path.exists(output) and not os.path.isfile(output) and not os.path.isdir(output)


def file_for(output: Destination, source: str, suffix: str | None = None) -> Destination:
    """In a folder, which is made if need be, the result is named after its source."""
    if output is Stream.STDOUT or not names_folder(output):
        return output
    if source == STDIN:
        raise Error(f"cannot write {output}: standard input has no name to give the result, so name a file")
    make_folder(output)
    stem, own_suffix = os.path.splitext(os.path.basename(source))
    return os.path.join(output, stem + (suffix or own_suffix))


def already_holds(path: str, data: bytes) -> bool:
    if not os.path.isfile(path) or os.path.getsize(path) != len(data):
        return False
    with _reported(path), open(path, "rb") as file:
        return file.read() == data


def make_folder(path: str) -> None:
    with _reported(path):
        os.makedirs(path, exist_ok=True)


class Inputs:
    """The files that a command reads, known under any of their names."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = {identity: path for path in paths if (identity := _identity(path))}

    def protect_from(self, output: Destination) -> None:
        if output is not Stream.STDOUT and (identity := _identity(output)) and identity in self._paths:
            raise Error(f"cannot write {output}: that would overwrite the input {self._paths[identity]}")


def _identity(path: str) -> tuple[int, int] | None:
    """None for all but regular files: a terminal may well be both input and output."""
    try:
        status = os.stat(0 if path == STDIN else path)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def write_files(contents: Mapping[Destination, bytes]) -> None:
    """All files are prepared before any changes, so one that cannot be written leaves every old file whole."""
    files = {path: data for path, data in contents.items() if isinstance(path, str) and not is_stream(path)}
    with _uninterrupted(), ExitStack() as cleanup:
        staged = {path: _staged(path, data, cleanup) for path, data in files.items()}
        for path in sorted(files, key=lambda path: staged[path] is not None):  # first those that can still fail
            with _reported(path):
                if temporary := staged[path]:
                    os.replace(temporary, os.path.realpath(path))
                else:
                    _overwrite(path, files[path])
    for output, data in contents.items():
        if output not in files:
            _write_stream(output, data)


def _staged(path: str, data: bytes, cleanup: ExitStack) -> str | None:
    """A finished file beside the old one. None where a new file could not be all that the old one is."""
    with _reported(path):
        if names_folder(path):
            raise Error(f"cannot write {path}: it names a folder")
        try:
            old = os.stat(path)
        except FileNotFoundError:
            if not path:
                raise Error("cannot write a file with no name") from None
            old = None
        if old and not (old.st_mode & 0o222 and os.access(path, os.W_OK)):
            raise Error(f"cannot write {path}: it is read-only")
        folder = os.path.dirname(os.path.realpath(path))
        if old and (old.st_nlink > 1 or not os.access(folder, os.W_OK)):
            return None
        temporary = os.path.join(folder, f".wavesmith-{os.urandom(6).hex()}")
        cleanup.callback(_discard, temporary)
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if old else 0o666), "wb") as file:
            file.write(data)
        try:
            if old:
                _copy_rights(path, old, temporary)
        except OSError:
            return None
        return temporary


def _copy_rights(path: str, old: os.stat_result, temporary: str) -> None:
    if hasattr(os, "chown"):
        os.chown(temporary, old.st_uid, old.st_gid)
    os.chmod(temporary, stat.S_IMODE(old.st_mode))
    if sys.platform == "linux":
        for name in os.listxattr(path):  # access control lists are among them
            os.setxattr(temporary, name, os.getxattr(path, name))


def _discard(temporary: str) -> None:
    with suppress(OSError):  # it has taken the old file's place, or was never made
        os.remove(temporary)


def _overwrite(path: str, data: bytes) -> None:
    """What is longer than the old text goes first, so a full disk shows while that text is still whole."""
    size = os.path.getsize(path)
    try:
        with open(path, "ab") as file:
            file.write(data[size:])
    except OSError:
        os.truncate(path, size)
        raise
    with open(path, "r+b") as file:
        file.write(data[:size])
        file.truncate(len(data))


def _write_stream(output: Destination, data: bytes) -> None:
    sys.stdout.flush()
    if output is Stream.STDOUT or (descriptor := _descriptor_named(output)) == 1:
        rest = memoryview(data)
        while rest:  # an unbuffered stream may take a part
            rest = rest[sys.stdout.buffer.write(rest) :]
        return
    with _reported(output), open(output if descriptor is None else os.dup(descriptor), "wb") as file:
        file.write(data)


def _descriptor_named(path: str) -> int | None:
    """As by /dev/stdout or /dev/fd/3. Opening that name anew would empty a log that the shell appends to."""
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(path)
        if name.isdecimal() and len(name) < 10 and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


@contextmanager
def _reported(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = os.strerror(errno.ENOTDIR) if isinstance(error, FileExistsError) else error.strerror
        raise Error(f"cannot write {path}: {cause}") from None


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """A request to stop waits until the files are all old or all new."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP))
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
