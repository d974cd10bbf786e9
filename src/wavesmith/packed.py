"""Imports the modules of the compiled build, which setup.py packs into two files: a library, and the others' bytecode.

To find and open two hundred files would add about a tenth to the check of one kernel.
"""

import _imp
import marshal
import mmap
import os
import sys
from importlib.machinery import EXTENSION_SUFFIXES, ExtensionFileLoader, ModuleSpec, SourceFileLoader
from types import CodeType, ModuleType

_FOLDER = os.path.dirname(__file__)
_LIBRARY = os.path.join(_FOLDER, f"_hot__mypyc{EXTENSION_SUFFIXES[0]}")
_BYTECODE = os.path.join(_FOLDER, f"_bytecode.{sys.implementation.cache_tag}")


class _Compiled(ExtensionFileLoader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        # Python names a module's entry by the last part of its name, which several modules share.
        entry = spec.name.replace(".", "__")
        module = super().create_module(ModuleSpec(entry, self, origin=self.path))
        sys.modules.pop(entry, None)
        return module


class _Bytecode(SourceFileLoader):
    def __init__(self, name: str, path: str, code: memoryview) -> None:
        super().__init__(name, path)
        self._code = code

    def get_code(self, fullname: str) -> CodeType:
        code: CodeType = marshal.loads(self._code)
        # As importlib does, or tracebacks and debuggers would miss the source.
        _imp._fix_co_filename(code, self.path)  # type: ignore[attr-defined]
        return code


class _Finder:
    def __init__(self, data: memoryview) -> None:
        self._data = data
        # By name: a module's source, and how far before the end its bytecode starts. A compiled one has none, and 0.
        self._index: dict[str, tuple[str, int]] = marshal.loads(data)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self._index:
            return None
        source, distance = self._index[name]
        origin = _FOLDER + os.sep + source if distance else _LIBRARY
        loader = _Bytecode(name, origin, self._data[-distance:]) if distance else _Compiled(name, origin)
        spec = ModuleSpec(name, loader, origin=origin)
        spec.has_location = True
        if source.endswith("__init__.py"):
            spec.submodule_search_locations = [os.path.dirname(origin)]
        return spec


def install() -> None:
    """Plain Python has no such files, and is imported as usual."""
    if os.path.exists(_BYTECODE):
        with open(_BYTECODE, "rb") as file:
            sys.meta_path.insert(0, _Finder(memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))))
