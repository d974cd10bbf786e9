"""No command loses an input or an old file, wherever its output goes and however it ends."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import COMMAND, TILE, llvm_object, needs_llvm, run

import wavesmith

FIXED = wavesmith.fix(TILE)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def shell(line):
    """`ws` stands for the command."""
    script = f'ws() {{ "$0" -m wavesmith "$@"; }}; {line}'
    result = subprocess.run(["sh", "-c", script, sys.executable], capture_output=True, text=True, timeout=120)
    assert "Traceback" not in result.stderr, result.stderr
    return result


@pytest.mark.parametrize(
    "line",
    [
        "asm tile.s -o tile.s",
        *(f"asm main.s -o {output}" for output in ("tile.s", "soft", "hard", "blob", "wavesmith.toml")),
        "asm - -o tile.s < tile.s",
        "opt main.s -o hard",
        "fix tile.s --baseline known.json -o known.json",
        "disasm tile.co -o tile.co",
        "disasm . -o .",
        "check main.s --write-baseline soft",
        "check . --write-baseline tile.co",
    ],
)
def test_an_output_may_not_be_an_input(folder, line):
    (folder / "main.s").write_text('.include "tile.s"\n.rodata\n.incbin "blob"\n')
    (folder / "tile.co").write_bytes(wavesmith.assemble_object(TILE))
    (folder / "blob").write_text("data")
    (folder / "wavesmith.toml").write_text("# ours\n")
    os.symlink("tile.s", "soft")
    os.link("tile.s", "hard")
    if "known.json" in line:
        run("check", "tile.s", "--write-baseline", "known.json")
    before, result = contents(), shell(f"ws {line}")
    assert (result.returncode, "would overwrite the input" in result.stderr) == (2, True), result.stderr
    assert contents() == before


def test_a_rewrite_may_name_its_own_file_as_the_output(folder):
    assert shell("ws fix tile.s -o tile.s").returncode == 0
    assert (folder / "tile.s").read_text() == FIXED


def test_fix_does_not_call_code_with_warnings_clean(folder):
    (folder / "race.s").write_text("ds_write_b32 v0, v1\ns_barrier\nds_read_b32 v1, v2\ns_endpgm\n")
    result = shell("ws fix race.s --target gfx942")
    assert (result.returncode, "0 errors and 1 warning left" in result.stderr) == (0, True)
    assert "1 change, 0 findings left" in shell("ws fix race.s --target gfx942 --strict").stderr


def test_a_trailing_slash_names_a_folder_and_a_listing_may_be_made_twice():
    assert shell("ws asm tile.s -o a/ && ws fix tile.s -o b/ && ws disasm a -o a && ws disasm a -o a").returncode == 0
    assert sorted(map(str, contents())) == ["a/tile.co", "a/tile.s", "b/tile.s", "tile.s"]
    assert run("asm", "tile.s", "-o", "tile.s/").returncode == 2


@pytest.mark.parametrize("way", ["/dev/stdout >> log", "/dev/fd/3 3>> log", "/dev/stdout | cat >> log"])
def test_a_log_is_added_to(folder, way):
    (folder / "log").write_text("earlier\n")
    assert shell(f"ws fix tile.s -o {way}").returncode == 0
    assert (folder / "log").read_text() == "earlier\n" + FIXED


def test_a_named_pipe_stays_one(folder):
    os.mkfifo("pipe")
    assert shell("timeout 60 cat pipe & ws fix tile.s -o pipe; wait").stdout == FIXED
    assert (folder / "pipe").is_fifo()


def test_a_read_only_file_stays_as_it_is(folder):
    os.chmod("tile.s", 0o444)
    result = run("fix", "--in-place", "tile.s")
    assert (result.returncode, "read-only" in result.stderr, (folder / "tile.s").read_text()) == (2, True, TILE)


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_in_place_keeps_links_owner_and_mode_under_the_longest_name(folder, link):
    name, owner = "k" * 253 + ".s", (os.getuid() or 1234, os.getgid() or 1234)
    os.rename("tile.s", name)
    os.chown(name, *owner)
    os.chmod(name, 0o640)
    link(name, "other.s")
    assert run("fix", "--in-place", "other.s").returncode == 0
    status = os.stat(name)
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (*owner, 0o640)
    assert os.path.samefile(name, "other.s")
    assert contents() == dict.fromkeys([Path(name), Path("other.s")], FIXED.encode())


@pytest.mark.parametrize("before", ["", "ln tile.s hard;"])
def test_a_write_that_runs_out_of_room_leaves_the_old_text(folder, before):
    (folder / "tile.s").write_text(TILE + ";" * (8192 - len(TILE.encode())))
    old = (folder / "tile.s").read_bytes()
    assert shell(f"{before} ulimit -f 16; ws fix --in-place tile.s").returncode == 2
    assert set(contents().values()) == {old}


def test_sigterm_in_the_middle_of_a_write_leaves_one_whole_file():
    program = (
        "import os, signal, wavesmith.cli; replace = os.replace\n"
        "os.replace = lambda *paths: (os.kill(os.getpid(), signal.SIGTERM), replace(*paths))\n"
        "wavesmith.cli.script()"
    )
    result = subprocess.run([sys.executable, "-B", "-c", program, "fix", "--in-place", "tile.s"], timeout=120)
    assert result.returncode == -signal.SIGTERM
    assert contents() == {Path("tile.s"): FIXED.encode()}


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_workers_end_with_the_command(number):
    os.mkfifo("slow.s")
    process = subprocess.Popen([*COMMAND, "check", "-j2", "slow.s", "tile.s"], stdout=subprocess.PIPE)
    with open("slow.s", "w"):  # opens once a worker reads it, and keeps that worker waiting
        process.send_signal(number)
        process.communicate(timeout=60)  # ends once no process holds the pipe
    assert process.returncode == -number


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("check tile.s >&-", 2),
        ("check tile.s 2>&-", 1),
        ("check - <&-", 2),
        ("--help >&-", 2),
        ("asm tile.s -o k.co <&- >&- 2>&-", 0),
        ("check tile.s > /dev/full", 2),
        ("fix tile.s > /dev/full 2>&1", 2),
        ("asm tile.s -o /dev/full", 2),
    ],
)
def test_closed_and_full_streams(line, status):
    assert shell(f"ws {line}").returncode == status


@needs_llvm
def test_fix_says_when_it_drops_debug_sections(folder):
    for name, source in (("faulty.co", TILE), ("sound.co", FIXED)):
        described = source + '.section .debug_str,""\n.byte 0\n'
        (folder / name).write_bytes(llvm_object(described, "gfx942", "-mattr=-xnack", link=True))
    assert "lacks its debug sections: .debug_str" in run("fix", "faulty.co", "-o", "out.co").stderr
    assert "debug" not in run("fix", "sound.co", "-o", "out.co").stderr
    assert (folder / "out.co").read_bytes() == (folder / "sound.co").read_bytes()
