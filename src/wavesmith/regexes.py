"""For the modules that load at start-up. A run uses few of their patterns, and each takes a while to compile."""

import re
from typing import Any, AnyStr, cast


class _Uncompiled:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        return vars(self).setdefault(name, getattr(re.compile(self._source, self._flags), name))


def regex(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """As `re.compile`, but not before one of the pattern's methods is used."""
    return cast("re.Pattern[AnyStr]", _Uncompiled(source, flags))
