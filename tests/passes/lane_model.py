"""A model of a few lanes, for the instructions that the SDWA peephole reads and writes.

It runs disassembled text, and shares nothing with the peephole.
"""

import random
import re

LANES, WORD = 4, 0xFFFFFFFF
FIELDS = {f"BYTE_{n}": (8 * n, 8) for n in range(4)} | {"WORD_0": (0, 16), "WORD_1": (16, 16), "DWORD": (0, 32)}


def signed(value, width=32):
    value &= (1 << width) - 1
    return value - (value >> width - 1 << width)


def from_fp8(bits):
    """Any one-to-one map will do, since only the choice of the byte is under test."""
    return 0x9E3779B1 * (bits & 0xFF) + 1


OPERATIONS = {
    "v_mov_b32": lambda a: a,
    "v_add_u32": lambda a, b: a + b,
    "v_sub_u32": lambda a, b: a - b,
    "v_and_b32": lambda a, b: a & b,
    "v_xor_b32": lambda a, b: a ^ b,
    "v_max_i32": lambda a, b: max(signed(a), signed(b)),
    "v_mul_u32_u24": lambda a, b: (a & 0xFFFFFF) * (b & 0xFFFFFF),
    "v_add_u16": lambda a, b: a + b & 0xFFFF,
    "v_lshlrev_b32": lambda a, b: b << (a & 31),
    "v_lshrrev_b32": lambda a, b: b >> (a & 31),
    "v_ashrrev_i32": lambda a, b: signed(b) >> (a & 31),
    "v_lshrrev_b16": lambda a, b: (b & 0xFFFF) >> (a & 15),
    "v_bfe_u32": lambda a, b, c: a >> b & (1 << c) - 1,
    "v_bfe_i32": lambda a, b, c: signed(a >> b, c),
    "v_cvt_f32_fp8": from_fp8,
    "v_cvt_pk_f32_fp8": lambda a: from_fp8(a) & WORD | from_fp8(a >> 8) << 32,
}


class Wave:
    def __init__(self, seed):
        noise = random.Random(seed)
        self.registers = {f"v{n}": [noise.getrandbits(32) for _ in range(LANES)] for n in range(16)}
        self.registers |= {f"s{n}": [noise.getrandbits(32)] * LANES for n in range(4)}
        self.exec, self.stores, self.branches = (1 << LANES) - 1, [], noise

    def read(self, operand, lane, select="DWORD"):
        name, (offset, width) = operand.removeprefix("sext(").rstrip(")"), FIELDS[select]
        value = self.registers[name][lane] if name in self.registers else int(name, 0) & WORD
        return (signed(value >> offset, width) if "sext" in operand else value >> offset & (1 << width) - 1) & WORD

    def compute(self, name, operands, selects):
        destination, *sources = operands
        first, *last = map(int, re.findall(r"\d+", destination))
        for lane in self.active:
            if "fp8" in name and "sext" in sources[0]:
                raise AssertionError("the hardware does not allow sext here")
            values = [self.read(one, lane, selects.get(f"src{at}_sel", "DWORD")) for at, one in enumerate(sources)]
            result = OPERATIONS[name](*values)
            offset, width = FIELDS[selects.get("dst_sel", "DWORD")]
            rest = {"UNUSED_PAD": 0, "UNUSED_PRESERVE": self.registers[f"v{first}"][lane]}
            field = (1 << width) - 1 << offset
            kept = rest[selects.get("dst_unused", "UNUSED_PAD")] & ~field
            self.registers[f"v{first}"][lane] = result << offset & field | kept
            if last:
                self.registers[f"v{last[0]}"][lane] = result >> 32 & WORD

    @property
    def active(self):
        return [lane for lane in range(LANES) if self.exec >> lane & 1]


def stores_of(instructions, seed):
    """What the program stores, by lane. The seed gives the registers' first values and the way of each branch."""
    wave, at, steps = Wave(seed), 0, 0
    starts = [sum(one.size for one in instructions[:number]) for number in range(len(instructions) + 1)]
    while (text := str(instructions[at])) != "s_endpgm":
        mnemonic, *words = text.replace(",", "").split()
        operands = [word for word in words if not re.match(r"\w+:", word)]
        at += 1
        if mnemonic == "s_cbranch_scc1":
            steps += 1
            if wave.branches.random() < 0.5 and steps < 20:
                at = starts.index(starts[at] + instructions[at - 1].branch_offset)
        elif mnemonic == "s_mov_b64":
            wave.exec = int(operands[1], 0)
        elif mnemonic == "s_mov_b32":
            wave.registers[operands[0]] = [wave.read(operands[1], 0)] * LANES
        elif mnemonic == "ds_write_b32":
            wave.stores += [(lane, wave.read(operands[1], lane)) for lane in wave.active]
        elif mnemonic == "v_readlane_b32":
            wave.stores.append(wave.read(operands[1], int(operands[2])))
        elif mnemonic != "s_nop":
            selects = dict(word.split(":") for word in words if word not in operands)
            wave.compute(re.sub("_(e32|e64|sdwa)$", "", mnemonic), operands, selects)
    return wave.stores
