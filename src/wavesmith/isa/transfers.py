"""How much a memory instruction moves for each lane, which only its mnemonic says."""

import re
from functools import cache

_WIDTH = re.compile(r"_(?:(pk)_\w+|(?:bf|[buif])(\d+)|dword(?:x(\d+))?|[us]?(byte|short))(?:_|$)")
_NAMED = {"byte": 1, "short": 2}
_WORD, _FAR_STRIDE = 4, 64


@cache
def bytes_moved(mnemonic: str) -> int:
    """At each address. A word, where the mnemonic names no width."""
    if (found := _WIDTH.search(mnemonic)) is None:
        return _WORD
    _, bits, words, name = found.groups()
    return int(bits) // 8 if bits else _NAMED[name] if name else _WORD * int(words or 1)


def offset_unit(mnemonic: str) -> int:
    """The bytes in which an LDS instruction with two addresses counts its offsets."""
    return bytes_moved(mnemonic) * (_FAR_STRIDE if "st64" in mnemonic or "stride64" in mnemonic else 1)
