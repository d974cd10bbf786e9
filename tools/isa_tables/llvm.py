"""llvm-mc as a black box, and a way to put many small questions to it at once."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Generator, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from tools.isa_tables import hints
from wavesmith.isa.targets import Target

T = TypeVar("T")
_BATCH = 20_000
_MARKER_TEXT, _MARKER_CODE = "s_nop 0x7abc", bytes.fromhex("bc7a80bf")
_ENCODED = re.compile(r"^\s*(\S.*?)\s*; encoding: \[(.*?)\](.*)", re.MULTILINE)
_WORD = r"(?:[^ ,(\[]|\(.*?\)|\[(?:[^\[\]]|\[.*?\])*\])+(?:,| \| | (?=\w+\())?"
_ERROR = re.compile(r"^<stdin>:(\d+):\d+: error: (.*)", re.MULTILINE)


class Answer(NamedTuple):
    """What llvm-mc made of a probe. It is false if llvm-mc refused."""

    text: str = ""
    bits: int = 0  # as llvm-mc encodes the text
    size: int = 0
    complaint: str = ""  # the error, or a remark of the disassembler

    def __bool__(self) -> bool:
        return bool(self.text)

    @property
    def mnemonic(self) -> str:
        return self.text.partition(" ")[0]

    @property
    def words(self) -> tuple[list[str], list[str]]:
        """Operands and modifiers."""
        operands, modifiers = [], []
        for word in re.findall(_WORD, self.text.partition(" ")[2]):
            is_modifier = re.match(r"\w+:", word) or (operands and not operands[-1].endswith((",", " ")))
            if is_modifier or modifiers or word in ("gds", "glc", "sc0", "sc1", "slc", "dlc", "nv"):
                modifiers.append(word)
            elif operands and operands[-1].endswith(" "):
                operands[-1] += word
            else:
                operands.append(word)
        return [operand.rstrip(", ") for operand in operands], modifiers


# An inquiry yields lists of probes, bytes to disassemble or text to assemble, and is sent their answers.
Inquiry = Generator[Sequence[bytes | str], list[Answer], T]


def tool_flags(target: Target) -> list[str]:
    features = ["+real-true16", f"+wavefrontsize{target.wave}"] if 32 in target.processor.wave_sizes else []
    return [f"-mcpu={target.processor.name}", f"-mattr={','.join(features[: len(target.processor.wave_sizes)])}"]


class Llvm:
    def __init__(self, target: Target) -> None:
        self._command = ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-show-encoding", *tool_flags(target)]

    def run_all(self, inquiries: Iterable[Inquiry[T]]) -> list[T]:
        """Advance all inquiries in step, so that llvm-mc starts once a round and not once a probe."""
        results: dict[int, T] = {}
        waiting: list[tuple[int, Inquiry[T], Any]] = [(number, one, None) for number, one in enumerate(inquiries)]
        while waiting:
            asked = []
            for number, inquiry, answers in waiting:
                try:
                    asked.append((number, inquiry, inquiry.send(answers)))
                except StopIteration as stop:
                    results[number] = stop.value
            known = self.ask({probe for _, _, probes in asked for probe in probes})
            waiting = [(number, inquiry, [known[probe] for probe in probes]) for number, inquiry, probes in asked]
        return [results[number] for number in sorted(results)]

    def ask(self, probes: Iterable[bytes | str]) -> dict[bytes | str, Answer]:
        answers: dict[bytes | str, Answer] = {}
        every = list(probes)
        for kind in (bytes, str):
            chosen = [probe for probe in every if isinstance(probe, kind)]
            for start in range(0, len(chosen), _BATCH):
                batch = chosen[start : start + _BATCH]
                answers |= zip(batch, self._batch(batch), strict=True)
        return answers

    def _batch(self, probes: list[Any]) -> list[Answer]:
        decoding = isinstance(probes[0], bytes)
        lines = [line for probe in probes for line in (probe, _MARKER_CODE if decoding else _MARKER_TEXT)]
        lines = [f"[{','.join(map(hex, line))}]" if decoding else _as_llvm_writes(line) for line in lines]
        done = subprocess.run(
            [*self._command, *["-disassemble"] * decoding],
            input="\n".join(lines) + "\n",
            capture_output=True,
            text=True,
            errors="replace",
            env=os.environ | {"LLVM_DISABLE_SYMBOLIZATION": "1"},
        )
        parts = re.split(rf"\t{_MARKER_TEXT} .*\n", done.stdout)[:-1]
        if done.returncode < 0 or len(parts) != len(probes):  # llvm-mc dies on some reserved values
            half = len(probes) // 2
            return self._batch(probes[:half]) + self._batch(probes[half:]) if half else [Answer(complaint="crash")]
        errors = {} if decoding else {int(line) // 2: cause for line, cause in _ERROR.findall(done.stderr)}
        return [
            Answer(complaint=errors[index]) if index in errors else _answer(part, probe)
            for index, (probe, part) in enumerate(zip(probes, parts, strict=True))
        ]


def _as_one_list(text: str) -> str:
    """With a comma between all operands. The halves of a dual instruction become `x::y operands`."""
    text = re.sub(r"^(exp|export) (\w+) ", r"\1 \2, ", text)
    return re.sub(r"^(\w+) (.*) :: (\w+) ", r"\1::\3 \2, ", text)


def _as_llvm_writes(text: str) -> str:
    if dual := re.match(r"(\w+)::(\w+) (.*)", text):
        operands = dual[3].split(", ")
        count = hints.dual_operands(dual[1], len(operands), dual[2])
        return f"{dual[1]} {', '.join(operands[:count])} :: {dual[2]} {', '.join(operands[count:])}"
    return re.sub(r"^(exp|export) (\w+), ", r"\1 \2 ", text)


def _answer(printed: str, probe: bytes | str) -> Answer:
    found = _ENCODED.findall(printed)
    if len(found) != 1:
        return Answer()
    text, encoding, remark = found[0]
    code = bytes(int(byte, 16) if byte.startswith("0x") else 0 for byte in encoding.split(","))
    complaint = "".join(re.findall(r"/\*.*?\*/|Warning|\bfixup\b", text + remark + printed))
    if isinstance(probe, bytes) and len(code) != len(probe):
        complaint += "other size"
    return Answer(
        _as_one_list(" ".join(re.sub(r"/\*.*?\*/", "", text).split())),
        int.from_bytes(code, "little"),
        len(code),
        complaint,
    )
