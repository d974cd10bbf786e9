"""What the tests share: LLVM's tools, for the comparisons that run where they are installed."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
TARGETS = ("gfx90a", "gfx942", "gfx950")

needs_llvm = pytest.mark.skipif(shutil.which("llvm-mc-22") is None, reason="llvm-mc-22 is not installed")


def run_llvm(tool, *arguments, stdin=None, check=True):
    """Run release 22 of a tool such as "llc" or "ld.lld". With `check`, a failure fails the test with its message."""
    command = [f"{tool}-22", *map(str, arguments)]
    result = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=120)
    assert not (check and result.returncode), f"{' '.join(command)}\n{result.stderr}"
    return result


def llvm_mc(source, target, *arguments, check=True):
    """The finished process of llvm-mc on the source."""
    return run_llvm("llvm-mc", "-triple=amdgcn-amd-amdhsa", f"-mcpu={target}", *arguments, stdin=source, check=check)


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


def llvm_disassemble(code, target):
    """The text of each instruction that llvm-mc can decode."""
    printed = llvm_mc(" ".join(map(hex, code)), target, "-disassemble", check=False).stdout
    lines = (re.sub(r"\s+", " ", line.partition(";")[0]).strip() for line in printed.splitlines())
    return [line for line in lines if line and not line.startswith(".")]
