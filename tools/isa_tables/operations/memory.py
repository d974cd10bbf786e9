"""Loads, stores and atomics. The result's type is what one lane moves at one address.

A number among the arguments is the unit of an LDS instruction's two offsets in those, the bits of a transposed element,
or the count of a format's channels. An atomic that has two operands lists them, the new value first.
"""

from __future__ import annotations

import re

from wavesmith.isa.operations import Gap

_UNIT = re.compile(r"(?:s_buffer|s_scratch|[a-z]+)_")
_NO_EFFECT = re.compile(r"nop|(gl\d_)?inv(l2)?|wb(l2|inv(l1(_vol)?)?)?|dcache_\w+|prefetch_\w+|atc_probe\w*")
# GDS and its counters serve graphics. Only a trap handler saves or stops tensor instructions.
_FOREIGN = re.compile(r"gws_\w+|ordered_count|\w+_gs_reg_rtn|bvh_\w+|save|stop")
_OLD_TYPES = {"ubyte": "u8", "sbyte": "i8", "byte": "b8", "ushort": "u16", "sshort": "i16", "short": "b16"}
_VERBS = {"read": "load", "write": "store"}
_SINGLES = {
    "append": "count_up:u32",
    "consume": "count_down:u32",
    "load_to_lds": "load_tile",
    "store_from_lds": "store_tile",
    "load_block": "load:b32",
    "store_block": "store:b32",
    "load_tr_b128": "load_transposed:b128 16",
    "load_tr_b64": "load_transposed:b64 8",
    "atomic_async_barrier_arrive_b64": "atomic_arrive:b64",
    "atomic_barrier_arrive_rtn_b64": "atomic_arrive:b64",
}
_ATOMICS = {
    "add": "add", "sub": "subtract", "rsub": "subtract_from", "inc": "increment", "dec": "decrement",
    "and": "and", "or": "or", "xor": "xor", "mskor": "mask_or", "min": "minimum", "max": "maximum",
    "smin": "minimum", "smax": "maximum", "umin": "minimum", "umax": "maximum",
    "min_num": "minimum_number", "max_num": "maximum_number", "pk_add": "add_pairs",
    "swap": "swap", "wrxchg": "swap", "storexchg": "swap", "condxchg32": "swap_marked",
    "cmpswap": "compare_swap", "cmpstore": "compare_swap", "cmpst": "compare_swap",
    "csub": "subtract_clamped", "sub_clamp": "subtract_clamped", "cond_sub": "subtract_if_enough",
    "fmin": "minimum", "fmax": "maximum", "fcmpswap": "compare_swap",
    "wrap": "wrap", "ordered_add": "add_in_order",
}  # fmt: skip
_PAIRED = r"(2|2st64|_2addr|_2addr_stride64)?"


def operation_of(name: str) -> str | None:
    rest = _UNIT.sub("", name, count=1)
    if _NO_EFFECT.fullmatch(rest):
        return Gap.NONE.value
    if _FOREIGN.fullmatch(rest):
        return Gap.FOREIGN.value
    if "_src2_" in name:
        return _atomic(rest.replace("_src2", "").replace("write", "swap"))
    if name.startswith("s_scratch_"):
        return f"{_move(rest)} 64"  # the unit of its register offset
    return _SINGLES.get(rest) or _transposed(rest) or _formatted(rest) or _move(rest) or _atomic(rest)


def _transposed(name: str) -> str | None:
    if found := re.fullmatch(r"read_(b\d+)_tr_b(\d+)", name):
        return f"load_transposed:{found[1]} {found[2]}"
    found = re.fullmatch(r"load_tr(\d+)_(b\d+)", name)
    return found and f"load_transposed:{found[2]} {found[1]}"


def _formatted(name: str) -> str | None:
    """The type is that of a channel in the registers."""
    found = re.fullmatch(r"(load|store)_\w*format\w*_(x|xy|xyz|xyzw)", name)
    return found and f"{found[1]}_formatted:b{16 if 'd16' in name else 32} {len(found[2])}"


def _offset_unit(pairing: str | None) -> str:
    return "" if not pairing else " 64" if pairing.endswith("64") else " 1"


def _move(name: str) -> str | None:
    # The traits say all of these.
    plain = re.sub(r"_(d16|hi|addtid|monitor|async|to|from|lds)(?=_|$)", "", name)
    if not (found := re.fullmatch(rf"(load|store|read|write){_PAIRED}_([a-z0-9]+)", plain)):
        return None
    verb, pairing, kind = found.groups()
    if words := re.fullmatch(r"dword(?:x(\d+))?", kind):
        kind = f"b{32 * int(words[1] or 1)}"
    return f"{_VERBS.get(verb, verb)}:{_OLD_TYPES.get(kind, kind)}{_offset_unit(pairing)}"


def _atomic(name: str) -> str | None:
    found = re.fullmatch(rf"(?:atomic_)?({'|'.join(_ATOMICS)}){_PAIRED}(?:_rtn)?(?:_(x2|[iubf]+\d+))?", name)
    if not found:
        return None
    stem, pairing, kind = found.groups()
    if kind in (None, "x2"):
        kind = ("i" if stem in ("smin", "smax") else "f" if stem.startswith("f") else "u") + ("64" if kind else "32")
    order = " vdata1 vdata" * (stem == "cmpst")
    return f"atomic_{_ATOMICS[stem]}:{kind}{_offset_unit(pairing)}{order}"
