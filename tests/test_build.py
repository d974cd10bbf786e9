"""The list of compiled modules in setup.py, checked without the C compiler."""

import pkgutil
import re
from importlib import import_module

from support import ROOT

import wavesmith

LISTS = dict(re.findall(r'(\w+) = """(.*?)"""', (ROOT / "setup.py").read_text(), re.DOTALL))
LISTED = LISTS["HOT"].split()
HOT = {f"wavesmith.{name.replace('/', '.')}" for name in LISTED}


def classes():
    for module in pkgutil.walk_packages(wavesmith.__path__, "wavesmith."):
        if module.name != "wavesmith.__main__":
            members = vars(import_module(module.name)).values()
            yield from (one for one in members if isinstance(one, type) and one.__module__ == module.name)


def test_every_listed_module_exists():
    assert [name for name in LISTED if not (ROOT / "src" / "wavesmith" / f"{name}.py").is_file()] == []


def test_the_modules_with_the_hottest_loops_are_compiled():
    assert set(LISTS["LOOPS"].split()) < set(LISTED)


def test_the_subclasses_of_compiled_classes_are_compiled():
    """mypyc builds the others without a word, and making an instance of one raises."""
    plain = [one for one in classes() if one.__module__ not in HOT]
    assert len(plain) > 100
    assert [one for one in plain if any(base.__module__ in HOT for base in one.__bases__)] == []


def test_no_compiled_exception_derives_from_a_plain_one():
    """mypyc lays its dictionary over the base's weak references, and Python 3.11's collector then crashes."""
    compiled = [one for one in classes() if one.__module__ in HOT and issubclass(one, BaseException)]
    assert compiled
    assert [one for one in compiled if one.__base__.__module__ not in {"builtins", *HOT}] == []
