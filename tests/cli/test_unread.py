"""Code that was not read is never called clean in silence."""

import hashlib
import json
import os
import struct
import zlib
from pathlib import Path

import pytest
from support import TILE, needs_llvm, run, run_llvm

import wavesmith
from wavesmith.inputs import files_in

CODE = wavesmith.assemble_object(TILE)
CLEAN = wavesmith.assemble_object("s_endpgm", "gfx950")
FOR_GFX803 = CODE[:0x30] + b"\x2a" + CODE[0x31:]
LABEL = "hipv4-amdgcn-amd-amdhsa--"


def bundle(**members):
    head, body = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(members)), b""
    for gpu, data in members.items():
        label = (LABEL + gpu.replace("_", "-")).encode()
        head, body = head + struct.pack("<QQQ", 512 + len(body), len(data), len(label)) + label, body + data
    return head.ljust(512, b"\0") + body


def host(section, contents):
    names = b"\0.shstrtab\0" + section.encode() + b"\0"
    sections = [(0, 0, 0, 0), (11, 1, 256, len(contents)), (1, 3, 256 + len(contents), len(names))]
    header = struct.pack("<16sHHIQQQIHHHHHH", b"\x7fELF\2\1\1", 1, 62, 1, 0, 0, 64, 0, 64, 56, 0, 64, 3, 2)
    rows = (struct.pack("<IIQQQQIIQQ", name, kind, 0, 0, at, size, 0, 0, 1, 0) for name, kind, at, size in sections)
    return header + b"".join(rows) + contents + names


def archive(members):
    entries = (f"{name:48}{len(data):<10}`\n".encode() + data + b"\n" * (len(data) % 2) for name, data in members)
    return b"!<arch>\n" + b"".join(entries)


def checked(data, *flags):
    Path("k.bin").write_bytes(data)
    done = run("check", "--format", "json", *flags, "k.bin")
    return done.returncode, len(json.loads(done.stdout)["findings"]), done.stderr


DAMAGED = {
    "magic": (bundle(gfx950=b"\0" + CLEAN[1:], gfx942=CODE), LABEL + "gfx950"),
    "word size": (bundle(gfx950=CLEAN[:4] + b"\1" + CLEAN[5:], gfx942=CODE), LABEL + "gfx950"),
    "short member": (bundle(gfx950=CLEAN[:200], gfx942=CODE), LABEL + "gfx950"),
    "short bundle": (bundle(gfx942=CODE, gfx950=CLEAN)[:-9], LABEL + "gfx950"),
    "wrong label": (bundle(gfx90a=CLEAN, gfx942=CODE), LABEL + "gfx90a"),
    "lost bundle": (host(".hip_fatbin", b"X" + bundle(gfx950=CLEAN)[1:] + bundle(gfx942=CODE)), "at byte 0"),
    "GNU name": (
        archive([("//", b"a_rather_long_name.co/\n"), ("/0", b"x"), ("k.o/", CODE)]),
        "a_rather_long_name.co:",
    ),
    "BSD name": (archive([("#1/8", b"b c.o\0\0\0" + CLEAN[:99]), ("k.o", CODE)]), "member b c.o:"),
    "short archive": (archive([("k.o/", CODE), ("last.o/", CLEAN)])[:-9], "last.o"),
}


@pytest.mark.parametrize(("data", "name"), DAMAGED.values(), ids=DAMAGED)
def test_damage_is_named_and_the_rest_is_checked(data, name):
    status, findings, said = checked(data)
    assert (status, findings) == (2, 1)
    assert name in said
    with pytest.raises(wavesmith.Error, match=name):
        wavesmith.check(data)


@pytest.mark.parametrize("command", ["info", "disasm"])
def test_other_commands_report_too(command):
    Path("k.hipfb").write_bytes(bundle(gfx950=b"x", gfx803=FOR_GFX803, gfx942=CODE))
    done = run(command, "k.hipfb")
    assert done.returncode == 2
    assert "gfx950" in done.stderr and "gfx803" in done.stderr and "tile" in done.stdout


def test_a_compressed_bundle_must_match_its_hash():
    plain = bundle(gfx942=CODE)
    head = b"CCOB" + struct.pack("<HHI", 1, 0, len(plain))
    assert len(wavesmith.check(head + hashlib.md5(plain).digest()[:8] + zlib.compress(plain))) == 1
    with pytest.raises(wavesmith.Error, match="hash"):
        wavesmith.check(head + bytes(8) + zlib.compress(plain))


def test_unknown_gpus_get_one_note_for_the_file():
    data = host(".hip_fatbin", bundle(gfx950=CLEAN, gfx942=FOR_GFX803, gfx9999=CODE) * 100)
    status, _, said = checked(data, "-j2")
    assert (status, said.count("\n")) == (0, 1)
    assert "gfx803, gfx9999" in said
    assert checked(data, "--strict")[0] == 2
    assert checked(data, "--strict", "--target", "gfx950") == (0, 0, "")
    with pytest.warns(UserWarning, match="gfx803, gfx9999"):
        assert wavesmith.check(data) == []


def test_generic_code_counts_for_the_gpus_that_run_it():
    hasty = "global_load_b32 v0, v0, s[0:1]\nv_mov_b32 v1, v0\ns_endpgm"
    own, shared = (wavesmith.assemble_object(hasty, target) for target in ("gfx1100", "gfx11-generic"))
    data = bundle(gfx950=CLEAN, gfx1100=own, gfx11_generic=shared)
    counts = {"gfx950": 0, "gfx1100": 2, "gfx1151": 1, "gfx11-generic": 1}
    assert {gpu: checked(data, "--strict", "--target", gpu)[1] for gpu in counts} == counts
    assert checked(shared, "--strict", "--target", "gfx1151") == (1, 1, "")
    assert "no code for gfx1200" in checked(data, "--target", "gfx1200")[2]


@pytest.mark.parametrize("data", [FOR_GFX803, b'.amdgcn_target "amdgcn-amd-amdhsa--gfx803"'], ids=["binary", "source"])
def test_a_whole_file_for_an_unknown_gpu(data):
    Path("a.co").write_bytes(CLEAN)
    Path("b").write_bytes(data)
    assert "gfx803" in run("check", "a.co", "b").stderr
    flags = ([], ["--strict"], ["--strict", "--target", "gfx950"])
    assert [run("check", *one, "a.co", "b").returncode for one in flags] == [0, 2, 0]


@pytest.mark.parametrize(("line", "strict_status"), [('#include "k.h"', 2), ("#define N 4", 0)])
def test_a_source_of_preprocessor_lines_alone(line, strict_status):
    Path("a.co").write_bytes(CLEAN)
    Path("b.S").write_text(line)
    plain, strict = (run("check", "--target", "gfx950", *flags, "a.co", "b.S") for flags in ([], ["--strict"]))
    assert f"b.S:1: '{line}' is read as a comment" in plain.stderr
    assert (plain.returncode, strict.returncode) == (0, strict_status)


CONTAINERS = {
    "a section for each entry": host(f"__CLANG_OFFLOAD_BUNDLE__{LABEL}gfx942", CODE),
    "a bundle as data": host(".rodata", b"__CLANG_OFFLOAD_BUNDLE__\0text" + bundle(gfx942=CODE)),
    "an archive": archive(
        [("/", b"odd"), ("cpu.o/", host(".text", b"")), ("k.o/", host(".hip_fatbin", bundle(gfx942=CODE)))]
    ),
}


@pytest.mark.parametrize("data", CONTAINERS.values(), ids=CONTAINERS)
def test_containers(data):
    assert checked(data, "--strict")[::2] == (1, "")


@needs_llvm
@pytest.mark.parametrize("format", ["gnu", "bsd", "darwin"])
def test_what_llvm_packs(format):
    Path("a_name_that_needs_the_table.co").write_bytes(CODE)
    image = "--image=file=a_name_that_needs_the_table.co,triple=amdgcn-amd-amdhsa,arch=gfx942,kind=hip"
    run_llvm("llvm-offload-binary", image, "-o", "package")
    Path("k.o").write_bytes(host(".llvm.offloading", Path("package").read_bytes()))
    run_llvm("llvm-ar", f"--format={format}", "rc", "k.a", "a_name_that_needs_the_table.co", "k.o")
    assert len(wavesmith.check_file("k.a")) == 2


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"!<thin>\n", "thin archive"),
        (bundle(gfx942=b"BC\xc0\xde"), "bitcode for gfx942"),
        (wavesmith.assemble_object(".data\n.long 1", "gfx942"), "no code"),
    ],
    ids=["thin", "bitcode", "only data"],
)
def test_nothing_to_read(data, cause):
    status, _, said = checked(data)
    assert status == 2 and cause in said
    with pytest.raises(wavesmith.Error, match=cause):
        wavesmith.check(data)


def test_links_in_a_folder():
    os.mkdir("d")
    Path("d/k.co").write_bytes(CLEAN)
    os.symlink("gone", "d/latest")
    os.symlink("..", "d/up")
    done = run("check", "d")
    assert done.returncode == 0 and "latest" in done.stderr and "up: a link" in done.stderr
    os.symlink("gone", "d/k.s")
    done = run("check", "d")
    assert done.returncode == 2 and "k.s: No such file" in done.stderr


def test_an_unreadable_folder_is_given_as_an_input(monkeypatch):
    def scandir(path, real=os.scandir):  # permissions do not stop root
        if path.endswith("shut"):
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    os.makedirs("d/shut")
    monkeypatch.setattr(os, "scandir", scandir)
    assert list(files_in(["d"])) == [os.path.join("d", "shut")]


@pytest.mark.parametrize("command", ["check", "info", "fix", "lower", "opt", "asm -o k.co"])
def test_an_overruled_target_gets_a_note(command):
    note = "gfx942:xnack-, overrules the given gfx950"
    assert run(*command.split(), "--target", "gfx950", "tile.s").stderr.count(note) == 1
    assert "overrules" not in run(*command.split(), "--target", "gfx942", "tile.s").stderr


def for_a_new_gpu(target_id):
    metadata = f'.amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels: []\namdhsa.target: "{"x" * 40}"\n'
    code = wavesmith.assemble_object(f"s_endpgm\n{metadata}.end_amdgpu_metadata\n", "gfx942")
    assert b"x" * 40 in code
    return (code[:0x30] + b"\xf0" + code[0x31:]).replace(b"x" * 40, target_id.rjust(40, "-").encode())


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (FOR_GFX803, "gfx803"),
        (for_a_new_gpu("amdgcn-amd-amdhsa--gfx1400:xnack-"), "gfx1400"),
        (for_a_new_gpu("amdgcn-amd-amdhsa--gfx14-generic"), "gfx14-generic"),
        (for_a_new_gpu("gfx1400\x1b[2J"), "an unknown GPU (ELF machine 0xf0)"),
        (for_a_new_gpu("gfx942"), "an unknown GPU (ELF machine 0xf0)"),
        (
            struct.pack("<4s3B9xHH5I6H", b"\x7fELF", 1, 1, 1, 1, 224, 1, 0, 0, 0, 9, *[0] * 6) * 2,
            "cypress (R600 class)",
        ),
    ],
    ids=["listed", "new", "new generic", "no name", "contradicted", "r600"],
)
def test_an_unsupported_gpu_is_named(data, name):
    with pytest.raises(wavesmith.Error) as caught:
        wavesmith.disassemble_object(data)
    assert f"code for {name}" in str(caught.value)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("gfx803", "this GPU is not supported; `wavesmith targets`"),
        ("gfx1013", "this GPU is not supported"),
        ("cayman", "this GPU is not supported"),
        ("gfx1202", "'gfx1202'; `wavesmith targets`"),
        ("gfx-942", "did you mean gfx942?"),
    ],
)
def test_only_a_misspelt_target_gets_a_suggestion(name, said):
    for source, target in ("s_endpgm", name), (f'.amdgcn_target "amdgcn-amd-amdhsa--{name}"', None):
        if target or name.startswith("gfx"):
            with pytest.raises(wavesmith.Error) as caught:
                wavesmith.assemble(source, target)
            assert said in str(caught.value)
