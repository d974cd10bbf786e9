"""The settings for an input: from the command line, and from the nearest settings file."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from wavesmith.deferred import NO_SYMBOLS
from wavesmith.errors import Error, StatementError, quoted, suggestion
from wavesmith.isa.targets import target_named
from wavesmith.options import Options
from wavesmith.project.patterns import Pattern

_STRING, _FLAG, _STRINGS = "a string", "true or false", "a list of strings"
_NUMBER, _NUMBERS, _LISTS = "a number", "a table of numbers", "a table of lists of strings"
_KEYS = {
    "target": _STRING, "wave": _NUMBER, "include": _STRINGS, "define": _NUMBERS,
    "select": _STRINGS, "ignore": _STRINGS, "per-file-ignores": _LISTS, "strict": _FLAG, "baseline": _STRING,
    "exclude": _STRINGS, "force-exclude": _FLAG,
}  # fmt: skip
# The type of each kind, and the kind of its items.
_KINDS: dict[str, tuple[type, str | None]] = {
    _STRING: (str, None), _FLAG: (bool, None), _NUMBER: (int, None),
    _STRINGS: (list, _STRING), _NUMBERS: (dict, _NUMBER), _LISTS: (dict, _STRINGS),
}  # fmt: skip
_FILE_NAMES = ("wavesmith.toml", "pyproject.toml")
_WAVES = {"+wavefrontsize64": 64, "-wavefrontsize32": 64, "+wavefrontsize32": 32, "-wavefrontsize64": 32}


class Settings:
    """The command line wins over the file, and adds to its `include`, `define`, `ignore` and `exclude`."""

    def __init__(self, arguments: Namespace, first_path: str, defaults: dict[str, Any] | None = None) -> None:
        """`defaults` stand for the keys that the file lacks."""
        self._arguments = arguments
        self._folder, stored = ("", {}) if arguments.no_config else _find(first_path)
        self._stored = (defaults or {}) | stored
        self._ignored: dict[str, frozenset[str]] = {}

    @property
    def options(self) -> Options:
        arguments, stored = self._arguments, self._stored
        attributes = [one for listed in arguments.mattr for one in listed.split(",")]
        target = arguments.target or stored.get("target")
        if target:
            named = {one[1:]: one[0] == "+" for one in attributes if one[1:] in ("xnack", "sramecc")}
            target = target_named(target)._replace(**named).id
            target_named(target)
        wave = arguments.wave or next((_WAVES[one] for one in attributes if one in _WAVES), stored.get("wave"))
        include = [*arguments.include, *(os.path.join(self._folder, one) for one in stored.get("include", ()))]
        return Options(target, wave, include, stored.get("define", {}) | dict(map(_definition, arguments.define)))

    @property
    def strict(self) -> bool:
        return bool(self._arguments.strict or self._stored.get("strict"))

    @property
    def baseline(self) -> str | None:
        stored = self._stored.get("baseline")
        path: str | None = self._arguments.baseline or (stored and os.path.join(self._folder, stored))
        return None if self._arguments.no_baseline else path

    def excludes(self, path: str) -> bool:
        """As with ruff, what the command line names is taken whatever the patterns say, unless they are forced."""
        arguments = self._arguments
        if path in arguments.paths and not (arguments.force_exclude or self._stored.get("force-exclude")):
            return False
        patterns = [Pattern(text, self._folder) for text in self._stored.get("exclude", ())]
        patterns += [Pattern(text, ".") for listed in arguments.exclude for text in listed.split(",")]
        return any(pattern.matches(path) for pattern in patterns)

    @property
    def has_per_file_ignores(self) -> bool:
        return bool(self._stored.get("per-file-ignores"))

    def ignored_in(self, path: str) -> frozenset[str]:
        """The rules that `per-file-ignores` turns off there. A pattern after `!` stands for all other files."""
        if path not in self._ignored:
            from wavesmith.rules import RULES, chosen_rules

            self._ignored[path] = frozenset()
            for text, names in self._stored.get("per-file-ignores", {}).items():
                named = RULES.keys() - chosen_rules(["all"], names)
                if Pattern(text.removeprefix("!"), self._folder).matches(path) != text.startswith("!"):
                    self._ignored[path] |= named
        return self._ignored[path]

    def rules(self, warnings: bool = True) -> frozenset[str]:
        from wavesmith.rules import chosen_rules

        stored_ignore = () if _listed(self._arguments.select) else self._stored.get("ignore", ())
        return chosen_rules(self._select, [*_listed(self._arguments.ignore), *stored_ignore], warnings)

    def only_counted(self) -> frozenset[str]:
        """The rules whose findings the text report leaves out."""
        from wavesmith.rules import unasked_routine_rules

        return frozenset() if self.strict else unasked_routine_rules(self._select)

    @property
    def _select(self) -> list[str]:
        return _listed(self._arguments.select) or list(self._stored.get("select", ()))


def _listed(arguments: list[str]) -> list[str]:
    return " ".join(arguments).replace(",", " ").split()


def _definition(text: str) -> tuple[str, int]:
    from wavesmith.expressions import parse_expression

    name, equals, expression = text.partition("=")
    try:
        value, end = parse_expression(expression.strip() if equals else "1", 0, NO_SYMBOLS)
    except StatementError:
        value, end = 0, -1
    if not name.strip() or not isinstance(value, int) or end < len(expression.strip()):
        raise Error(f"-D takes NAME=NUMBER, not {quoted(text)}")
    return name.strip(), value


def files_for(arguments: Namespace, path: str) -> list[str]:
    """Where the settings for an input may come from."""
    return [] if arguments.no_config else [os.path.join(_find(path)[0], name) for name in _FILE_NAMES]


def possible_files(path: str) -> Iterator[str]:
    """The nearest first: above the input, and then above the working directory."""
    for start in (path, "."):
        folder, below = os.path.abspath(start), ""
        while folder != below:
            yield from (os.path.join(folder, name) for name in _FILE_NAMES)
            folder, below = os.path.dirname(folder), folder


def _find(path: str) -> tuple[str, dict[str, Any]]:
    for file in possible_files(path):
        if os.path.isfile(file) and (stored := _read(file)) is not None:
            return os.path.relpath(os.path.dirname(file)), stored
    return "", {}


def _read(path: str) -> dict[str, Any] | None:
    is_shared = path.endswith("pyproject.toml")
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            text = file.read()
        if is_shared and "tool.wavesmith" not in text:
            return None
        import tomllib

        stored = tomllib.loads(text)
    except (OSError, ValueError) as error:
        raise Error(f"{path}: {error}") from None
    tools = stored.get("tool")
    table = tools.get("wavesmith") if isinstance(tools, dict) else None if is_shared else stored
    return validated(table, path) if isinstance(table, dict) else None


def validated(table: dict[str, Any], path: str) -> dict[str, Any]:
    for key, value in table.items():
        if key not in _KEYS:
            raise Error(f"{path}: unknown setting {quoted(key)}{suggestion(key, _KEYS, 0.6)}")
        if not _is_of_kind(value, _KEYS[key]):
            raise Error(f"{path}: {key} must be {_KEYS[key]}")
        if "\0" in "".join(value if isinstance(value, str | list | dict) else ()):
            raise Error(f"{path}: {key} has a NUL character")
    return table


def _is_of_kind(value: Any, kind: str) -> bool:
    wanted, item_kind = _KINDS[kind]
    is_right = type(value) is wanted
    if not is_right or item_kind is None:
        return is_right
    return all(_is_of_kind(item, item_kind) for item in (value.values() if wanted is dict else value))
