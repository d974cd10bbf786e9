"""Finding a kernel in a file, and the file's own data."""

import struct

import numpy as np
import pytest
from machine.launching import kernel
from support import llvm_object, needs_llvm

import wavesmith


def address(pair, symbol, how="rel32"):
    return (
        f"s_getpc_b64 s[{pair}:{pair + 1}] | s_add_u32 s{pair}, s{pair}, {symbol}@{how}@lo+4 | "
        f"s_addc_u32 s{pair + 1}, s{pair + 1}, {symbol}@{how}@hi+12 | "
    )


# Follows the table of addresses to a pointer in .data to a constant, and passes that through .bss.
DATA = kernel(
    address(4, "pointer", "gotpcrel32")
    + address(6, "spare")
    + "s_load_dwordx2 s[8:9], s[0:1], 0 | s_load_dwordx2 s[4:5], s[4:5], 0 | s_waitcnt 0 | "
    "s_load_dwordx2 s[4:5], s[4:5], 0 | s_waitcnt 0 | global_load_dword v1, v0, s[4:5] | s_waitcnt 0 | "
    "global_store_dword v0, v1, s[6:7] | s_waitcnt 0 | global_load_dwordx2 v[2:3], v0, s[6:7] | s_waitcnt 0 | "
    "global_store_dwordx2 v0, v[2:3], s[8:9] | global_store_dword v0, v0, s[4:5]"
) + ("constant: .long 1, 42\n.data\n.globl pointer\npointer: .quad constant+4\n.bss\nspare: .zero 8\n")


@pytest.mark.parametrize(
    "form",
    [
        str,
        wavesmith.assemble_object,
        lambda source: wavesmith.assemble_object(source, relocatable=True),
        pytest.param(lambda source: llvm_object(source, "gfx942"), marks=needs_llvm),
        pytest.param(lambda source: llvm_object(".protected k\n" + source, "gfx942", link=True), marks=needs_llvm),
    ],
)
def test_data_is_relocated_and_only_constants_are_read_only(form):
    result = wavesmith.run(form(DATA), {0: (out := np.ones(2, np.uint32))}, grid=1, block=1)
    assert out.tolist() == [42, 0]
    assert [one.message for one in result.findings] == ["it writes a read-only part of the code object"]


def named(name, nops, target="gfx942"):
    source = kernel("s_nop 0 | " * nops, target).replace("kernel k", f"kernel {name}")
    head = f".text\n.p2align 8\n.globl {name}\n.type {name},@function\n.size {name}, {4 * nops + 4}\n{name}:\n"
    return source.replace("k:\n", head)


def bundle(**sources):
    labels = [f"hipv4-amdgcn-amd-amdhsa--{target}".encode() for target in sources]
    head, body, start = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(labels)), b"", 4096
    for label, code in zip(labels, map(wavesmith.assemble_object, sources.values()), strict=True):
        head, body = head + struct.pack("<3Q", start + len(body), len(code), len(label)) + label, body + code
    return head.ljust(start, b"\0") + body


def count(code, **options):
    return wavesmith.run(code, [], grid=1, block=1, **options).instructions


def test_a_kernel_is_chosen_by_name_and_target():
    code = bundle(gfx942=named("first", 1) + named("second", 2), gfx1100=named("second", 3, "gfx1100"))
    assert count(code, kernel="first") == 2
    assert [count(code, kernel="second", target=target) for target in ("gfx942", "gfx1100")] == [3, 4]
    assert count(code, target="gfx1100") == 4
    for options, message in [
        ({"kernel": "second"}, "several targets.*gfx942, gfx1100"),
        ({"target": "gfx942"}, "2 kernels.*first, second"),
        ({"kernel": "secnod"}, "did you mean second"),
        ({"target": "gfx950"}, "no code for gfx950"),
        ({"kernel": "first", "limit": 0}, "limit must be at least 1"),
    ]:
        with pytest.raises(wavesmith.Error, match=message):
            count(code, **options)


def test_a_kernel_may_branch_into_another():
    source = named("first", 1).replace("s_nop 0", "s_branch .Lshared") + named("second", 2)
    assert count(wavesmith.assemble_object(source.replace("second:\n", "second:\n.Lshared:\n")), kernel="first") == 4


def test_preloading_skips_a_prologue_that_gives_up():
    body = "s_trap 2 | .p2align 8 | global_store_dword v0, v0, s[2:3]"
    source = kernel(body, user_sgpr_kernarg_preload_length=2, user_sgpr_kernarg_preload_offset=2, user_sgpr_count=4)
    assert wavesmith.run(source, {8: (out := np.ones(1, np.uint32))}, grid=1, block=1).instructions == 2
    assert out == 0


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("s_endpgm", "has no kernel"),
        (kernel(".fill 300000, 4, 0xbf800000"), "too long to run"),
        (kernel("") + ".bss\n.zero 1 << 29\n", "more than 64 MiB"),
        (wavesmith.assemble_object(kernel(address(4, "elsewhere")), relocatable=True), "'elsewhere'"),
        (wavesmith.assemble_object(kernel(""))[:200], "damaged"),
    ],
    ids=range(5),
)
def test_what_cannot_be_loaded_is_refused(code, message):
    with pytest.raises(wavesmith.Error, match=message):
        count(code, target="gfx942")
