"""Packed modules behave as their files do. The last two tests matter in the compiled build, which CI tests too."""

import importlib.util
import inspect
import marshal
import pkgutil
import sys
import traceback
from importlib import import_module

import pytest

import wavesmith
from wavesmith import packed

SOURCES = {"kit": ("kit/__init__.py", "SIZE = 4\n"), "kit.part": ("kit/part.py", "def fail():\n    return 1 // 0\n")}


@pytest.fixture
def finder(tmp_path, monkeypatch):
    index, code = {}, b""
    (tmp_path / "kit").mkdir()
    for name, (path, text) in SOURCES.items():
        (tmp_path / path).write_text(text)
        code = marshal.dumps(compile(text, path, "exec")) + code
        index[name] = path, len(code)
    monkeypatch.setattr(packed, "_FOLDER", str(tmp_path))
    return packed._Finder(memoryview(marshal.dumps(index) + code))


def loaded(spec):
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def test_a_packed_package_has_its_folder(finder, tmp_path):
    package = loaded(finder.find_spec("kit"))
    assert (package.SIZE, package.__path__) == (4, [str(tmp_path / "kit")])


def test_other_modules_are_left_to_python(finder):
    assert finder.find_spec("kit.other") is None


def test_a_traceback_shows_the_installed_source(finder, tmp_path):
    with pytest.raises(ZeroDivisionError) as raised:
        loaded(finder.find_spec("kit.part")).fail()
    frame = traceback.extract_tb(raised.tb)[-1]
    assert (frame.filename, frame.line) == (str(tmp_path / "kit" / "part.py"), "return 1 // 0")


def test_every_module_is_known_by_its_own_name_alone():
    names = {one.name for one in pkgutil.walk_packages(wavesmith.__path__, "wavesmith.")} - {"wavesmith.__main__"}
    names = {name for name in names if not name.endswith("__mypyc")}
    assert {import_module(name).__name__ for name in names} == names
    assert [name for name in sys.modules if name.startswith("wavesmith__")] == []


def test_the_interface_shows_its_source():
    assert inspect.getsource(wavesmith.check).startswith("def check(")
    assert wavesmith.check.__code__.co_filename == inspect.getmodule(wavesmith.check).__file__
