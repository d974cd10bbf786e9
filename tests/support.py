"""What the tests share: the command line, and LLVM's tools for the comparisons that run where they are installed."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import wavesmith

ROOT = Path(__file__).parent.parent
CDNA = ("gfx90a", "gfx942", "gfx950")
TARGETS = ("gfx908", *CDNA, "gfx1030", "gfx1100", "gfx1200", "gfx1250")

TILE = (ROOT / "examples" / "tile.s").read_text()
COMMAND = (sys.executable, "-m", "wavesmith")

needs_llvm = pytest.mark.skipif(shutil.which("llvm-mc-22") is None, reason="llvm-mc-22 is not installed")


def run(*arguments, stdin="", **options):
    """The finished process of a wavesmith command, which must not end in a traceback."""
    command = [*COMMAND, *map(str, arguments)]
    result = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=120, **options)
    assert "Traceback" not in result.stderr, result.stderr
    return result


def lines(text):
    """Source from statements with ` | ` between them."""
    return text.replace(" | ", "\n") + "\n"


def instructions_of(source, target):
    return wavesmith.disassemble(wavesmith.assemble(source, target), target)


def traced(function, *arguments):
    """What the call gives, and its steps in plain Python. Unlike times, those do not vary."""
    steps, earlier = 0, sys.gettrace()

    def count(*_):
        nonlocal steps
        steps += 1
        return count

    sys.settrace(count)
    try:
        result = function(*arguments)
    finally:
        sys.settrace(earlier)
    return result, steps


def run_llvm(tool, *arguments, stdin=None, check=True):
    """Run release 22 of a tool such as "llc" or "ld.lld". With `check`, a failure fails the test with its message."""
    command = [f"{tool}-22", *map(str, arguments)]
    result = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=120)
    assert not (check and result.returncode), f"{' '.join(command)}\n{result.stderr}"
    return result


def llvm_mc(source, target, *arguments, check=True):
    """The finished process of llvm-mc on the source."""
    flags = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={target}", *["-mattr=+real-true16"] * (not target.startswith("gfx9"))]
    return run_llvm("llvm-mc", *flags, *arguments, stdin=source, check=check)


def llvm_accepts(source, target):
    return llvm_mc(source, target, "-filetype=null", check=False).returncode == 0


def llvm_object(source, target, *arguments, link=False):
    """The bytes of a relocatable object or, with `link`, of a loadable code object."""
    with tempfile.TemporaryDirectory() as folder:
        relocatable, linked = Path(folder, "out.o"), Path(folder, "out.co")
        llvm_mc(source, target, "-filetype=obj", "-o", relocatable, *arguments)
        if link:
            run_llvm("ld.lld", "-shared", relocatable, "-o", linked)
        return (linked if link else relocatable).read_bytes()


def llvm_assemble(source, target):
    """The bytes of .text."""
    with tempfile.TemporaryDirectory() as folder:
        relocatable, text = Path(folder, "out.o"), Path(folder, "text")
        llvm_mc(source, target, "-filetype=obj", "-o", relocatable)
        run_llvm("llvm-objcopy", "-O", "binary", "--only-section=.text", relocatable, text)
        return text.read_bytes()


def llvm_encodings(statements, target, *arguments):
    """By statement that llvm-mc accepts: the text that it prints, and the bytes."""
    result = llvm_mc("\n".join(statements), target, "-show-encoding", *arguments, check=False)
    refused = {int(line) - 1 for line in re.findall(r"<stdin>:(\d+):\d+: error", result.stderr)}
    accepted = [one for number, one in enumerate(statements) if number not in refused]
    printed = re.findall(r"(.*); encoding: \[(.*)\]", result.stdout)
    return {
        statement: (text.strip(), bytes(int(byte, 16) for byte in code.split(",")))
        for statement, (text, code) in zip(accepted, printed, strict=True)
    }
