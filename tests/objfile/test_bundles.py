"""Offload bundles, plain and compressed, alone and inside a host's library."""

import hashlib
import struct
import zlib

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st
from support import TILE, run

import wavesmith


def bundle(*targets):
    entries = {b"host-x86_64-unknown-linux-gnu-": b""}
    for target in targets:
        source = TILE.replace("gfx942:xnack-", f"{target}:xnack-")
        entries[f"hipv4-amdgcn-amd-amdhsa--{target}".encode()] = wavesmith.assemble_object(source)
    head, body = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(entries)), b""
    for name, data in entries.items():
        head += struct.pack("<QQQ", 512 + len(body), len(data), len(name)) + name
        body += data
    return head.ljust(512, b"\0") + body


def compressed(plain, version=3, method=1, claimed=None):
    packed, size = (zstandard.compress if method else zlib.compress)(plain), claimed or len(plain)
    sizes = {
        1: struct.pack("<I", size),
        2: struct.pack("<II", 24 + len(packed), size),
        3: struct.pack("<QQ", 32 + len(packed), size),
    }
    return b"CCOB" + struct.pack("<HH", version, method) + sizes[version] + hashlib.md5(plain).digest()[:8] + packed


def library(*bundles):
    """An x86-64 ELF file with nothing but the bundles."""
    names, contents = b"\0.hip_fatbin\0.shstrtab\0", b"".join(one + bytes(-len(one) % 4096) for one in bundles)
    sections = [(0, 0, 0, 0), (1, 1, 256, len(contents)), (13, 3, 256 + len(contents), len(names))]
    header = struct.pack("<16sHHIQQQIHHHHHH", b"\x7fELF\2\1\1", 3, 62, 1, 0, 0, 64, 0, 64, 56, 0, 64, 3, 2)
    table = b"".join(
        struct.pack("<IIQQQQIIQQ", name, kind, 0, 0, at, size, 0, 0, 1, 0) for name, kind, at, size in sections
    )
    return header + table + contents + names


BOTH = bundle("gfx942", "gfx950")
FORMS = {
    "plain": BOTH,
    **{
        f"version {version} method {method}": compressed(BOTH, version, method)
        for version in (1, 2, 3)
        for method in (0, 1)
    },
    "library": library(bundle("gfx942"), compressed(bundle("gfx950"))),
}


@pytest.mark.parametrize("data", FORMS.values(), ids=FORMS)
def test_each_code_object_is_checked(data):
    assert [(one.target, one.kernel, one.needed) for one in wavesmith.check(data)] == [
        ("gfx942:xnack-", "tile", 7),
        ("gfx950:xnack-", "tile", 8),
    ]
    assert [one.needed for one in wavesmith.check(data, "gfx950")] == [8]


def test_a_library_is_disassembled_into_a_folder(tmp_path):
    (tmp_path / "lib.so").write_bytes(FORMS["library"])
    assert run("disasm", tmp_path / "lib.so", "-o", tmp_path / "out").returncode == 0
    assert sorted(wavesmith.check_file(path)[0].needed for path in (tmp_path / "out").rglob("*.s")) == [7, 8]


def test_one_large_library_is_shared_among_processes(tmp_path):
    (tmp_path / "lib.so").write_bytes(library(*[BOTH] * 50))
    one, two = (run("check", "--format", "json", jobs, tmp_path / "lib.so").stdout for jobs in ("-j1", "-j2"))
    assert one == two
    assert one.count("mfma-result-read") == 100


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (library(), "no GPU code"),
        (compressed(BOTH, claimed=1 << 31), "limit"),
        (compressed(bytes(1 << 26), claimed=100), "damaged"),
        (BOTH[:-100], "truncated"),
    ],
    ids=["empty", "too large", "larger than it says", "cut short"],
)
def test_refusals(data, cause):
    with pytest.raises(wavesmith.Error, match=cause):
        wavesmith.check(data)


@pytest.mark.filterwarnings("ignore:.*skipped")
def test_damaged_bundles_are_read_or_get_a_message():
    outcomes = set()

    @settings(max_examples=300)
    @given(st.sampled_from(list(FORMS)), st.integers(4, 399), st.sampled_from([0, 1, 0xFF]) | st.integers(0, 255))
    def attempt(form, at, byte):
        data = bytearray(FORMS[form])
        data[at] = byte
        try:
            outcomes.add(len(wavesmith.check(bytes(data))))
        except wavesmith.Error:
            outcomes.add("refused")

    attempt()
    assert outcomes >= {2, "refused"}
