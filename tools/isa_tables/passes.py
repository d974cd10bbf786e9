"""The number of passes of each matrix instruction, which llvm-mca gives as its latency."""

from __future__ import annotations

import re
import subprocess

from tools.isa_tables.llvm import Llvm
from tools.isa_tables.rows import Sample
from wavesmith.codec.opcode import Opcodes


def find_passes(llvm: Llvm, opcodes: Opcodes, samples: list[Sample]) -> dict[str, str]:
    """By mnemonic. Where the elements' formats matter, the figure for 4-bit elements comes before that for 8-bit."""
    passes = {}
    for row, text in samples:
        if not re.match(r"v_s?mfmac?_(?!ld_)", row.mnemonic):
            continue
        texts = [text]
        if "/cbsz" in row.operands:
            modifiers, answer = opcodes.layout.formats[row.format].modifiers, llvm.ask([text])[text]
            narrow = answer.bits | modifiers["cbsz"].field.put(4) | modifiers["blgp"].field.put(4)
            texts.insert(0, next(iter(llvm.ask([narrow.to_bytes(answer.size, "little")]).values())).text)
        command = ["llvm-mca-22", "-mtriple=amdgcn", f"-mcpu={opcodes.target.name}", "-iterations=1"]
        report = subprocess.run(command, input="\n".join(texts), capture_output=True, text=True, check=True).stdout
        passes[row.mnemonic] = " ".join(re.findall(r"^ \d+ +(\d+) +\d+\.\d+ .*v_s?mfma", report, re.MULTILINE))
    return passes
