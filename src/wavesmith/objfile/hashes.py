"""The two hash tables through which a loader finds a dynamic symbol."""

from __future__ import annotations

import struct

from wavesmith.objfile.image import Symbol

_BLOOM_SHIFT, _BLOOM_BITS_PER_SYMBOL, _SYMBOLS_PER_BUCKET = 26, 12, 4


def _gnu_hash(symbol: Symbol) -> int:
    value = 5381
    for byte in symbol.name.encode(errors="surrogateescape"):
        value = (value * 33 + byte) & 0xFFFFFFFF
    return value


def _sysv_hash(symbol: Symbol) -> int:
    value = 0
    for byte in symbol.name.encode(errors="surrogateescape"):
        value = (value << 4) + byte
        value = (value ^ value >> 24 & 0xF0) & 0x0FFFFFFF
    return value


def _bucket_count(symbols: list[Symbol]) -> int:
    return max(sum(symbol.is_defined for symbol in symbols) // _SYMBOLS_PER_BUCKET, 1)


def in_bucket_order(symbols: list[Symbol]) -> list[Symbol]:
    """The GNU table wants undefined symbols first, and then those of each bucket together."""
    buckets = _bucket_count(symbols)
    return sorted(symbols, key=lambda symbol: _gnu_hash(symbol) % buckets if symbol.is_defined else -1)


def gnu_hash_table(symbols: list[Symbol]) -> bytes:
    hashes = [_gnu_hash(symbol) for symbol in symbols if symbol.is_defined]
    first, count = 1 + len(symbols) - len(hashes), _bucket_count(symbols)
    bloom = [0] * (1 << (len(hashes) * _BLOOM_BITS_PER_SYMBOL // 64).bit_length())
    buckets, chain = [0] * count, []
    for index, value in enumerate(hashes):
        bloom[value // 64 % len(bloom)] |= 1 << value % 64 | 1 << (value >> _BLOOM_SHIFT) % 64
        buckets[value % count] = buckets[value % count] or first + index
        ends_bucket = index + 1 == len(hashes) or hashes[index + 1] % count != value % count
        chain.append(value & ~1 | ends_bucket)
    layout = f"<4I{len(bloom)}Q{count + len(chain)}I"
    return struct.pack(layout, count, first, len(bloom), _BLOOM_SHIFT, *bloom, *buckets, *chain)


def sysv_hash_table(symbols: list[Symbol]) -> bytes:
    count = 1 + len(symbols)
    buckets, chain = [0] * count, [0] * count
    for number, symbol in enumerate(symbols, 1):
        bucket = _sysv_hash(symbol) % count
        chain[number], buckets[bucket] = buckets[bucket], number
    return struct.pack(f"<{2 + 2 * count}I", count, count, *buckets, *chain)
