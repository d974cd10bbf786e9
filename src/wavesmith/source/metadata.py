"""The YAML of an `.amdgpu_metadata` block to plain data and back. Scalars are typed as llvm-mc types them."""

from __future__ import annotations

import marshal
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from wavesmith.errors import MetadataError, quoted
from wavesmith.regexes import regex
from wavesmith.source.limits import MAX_METADATA_DEPTH

_INTEGER = regex(r"-?(?:0[xX][0-9a-fA-F]{1,16}|0[bB][01]{1,64}|0o?[0-7]{0,22}|[1-9][0-9]{0,19})")
_REAL = regex(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_BOOLEANS = {"true": True, "false": False}
_BARE = regex(r"(?!(?i:\.end_amdgpu_metadata))[A-Za-z_.][\w.]*", re.ASCII)  # in quotes, it cannot end the block
_LONGEST_KEY = 1000  # YAML looks little further for the colon
_TEXT_KEYS = (".name", ".symbol", ".type_name", ".language", ".vec_type_hint", ".device_enqueue_symbol")
_KERNEL_NUMBERS = (
    ".kernarg_segment_size", ".group_segment_fixed_size", ".private_segment_fixed_size", ".kernarg_segment_align",
    ".wavefront_size", ".sgpr_count", ".vgpr_count", ".max_flat_workgroup_size",
)  # fmt: skip
_HIDDEN_KINDS = (
    "block_count_x block_count_y block_count_z group_size_x group_size_y group_size_z remainder_x remainder_y "
    "remainder_z global_offset_x global_offset_y global_offset_z grid_dims none printf_buffer hostcall_buffer heap_v1 "
    "default_queue completion_action multigrid_sync_arg dynamic_lds_size private_base shared_base queue_ptr"
)
_ARGUMENT_KEYS: dict[str, type] = {".size": int, ".offset": int, ".value_kind": str}
_ACCESS = ("read_only", "write_only", "read_write")
_CHOICES = {
    ".value_kind": (
        *("by_value", "global_buffer", "dynamic_shared_pointer", "sampler", "image", "pipe", "queue"),
        *(f"hidden_{kind}" for kind in _HIDDEN_KINDS.split()),
    ),
    ".address_space": ("private", "global", "constant", "local", "generic", "region"),
    ".access": _ACCESS,
    ".actual_access": _ACCESS,
}


def parse_metadata(text: str, lines: dict[tuple[int, str | int], int] | None = None) -> Any:
    """`lines` gets the line of each kernel's ".symbol" and of its arguments' offsets, by their indices."""
    import yaml

    # Events, not a loaded document: nothing recurses, and aliases cannot multiply the text.
    stack: list[tuple[list[Any], bool]] = [([], False)]
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        for event in yaml.parse(text.replace("\t", " ").encode(errors="replace"), loader):
            items, is_mapping = stack[-1]
            line = event.start_mark.line + 1 if event.start_mark else 0
            if isinstance(event, yaml.ScalarEvent):
                if lines is not None and (key := _located(event.value, stack)):
                    lines[key] = line
                is_text = is_mapping and (len(items) % 2 == 0 or items[-1] in _TEXT_KEYS)
                items.append(event.value if is_text or (event.tag or "").endswith("str") else _scalar(event.value))
            elif isinstance(event, yaml.AliasEvent) or len(stack) > MAX_METADATA_DEPTH:
                raise MetadataError(f"metadata takes no YAML aliases, and at most {MAX_METADATA_DEPTH} levels", line)
            elif isinstance(event, yaml.CollectionStartEvent):
                if is_mapping and len(items) % 2 == 0:
                    raise MetadataError("a key in the metadata must be a scalar", line)
                stack.append(([], isinstance(event, yaml.MappingStartEvent)))
            elif isinstance(event, yaml.CollectionEndEvent):
                stack.pop()
                pairs = (
                    sorted(zip(items[::2], items[1::2], strict=True), key=lambda pair: pair[0]) if is_mapping else []
                )
                stack[-1][0].append(dict(pairs) if is_mapping else items)
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "it has a control character")
        raise MetadataError(f"the metadata is not valid YAML: {problem}", mark.line + 1 if mark else 0) from None
    document = stack[0][0][0] if stack[0][0] else None
    validate(document)
    return document


def _located(key: str, stack: list[tuple[list[Any], bool]]) -> tuple[int, str | int] | None:
    if key not in (".symbol", ".offset") or len(stack) < 4 or stack[1][0][-1:] != ["amdhsa.kernels"]:
        return None
    kernel = len(stack[2][0])
    if key == ".symbol":
        return (kernel, key) if len(stack) == 4 else None
    return (kernel, len(stack[4][0])) if len(stack) == 6 and stack[3][0][-1:] == [".args"] else None


def _scalar(text: str) -> object:
    if _INTEGER.fullmatch(text):
        number = int(text, 8 if re.fullmatch(r"-?0[0-7]+", text) else 0)
        if -(1 << 63) <= number < 1 << 64:
            return number
    return _BOOLEANS[text] if text in _BOOLEANS else float(text) if _REAL.fullmatch(text) else text


def validate(document: Any) -> None:
    """What the runtime needs must be there. Unknown keys are fine."""
    _require(document, "the metadata", {"amdhsa.version": list, "amdhsa.kernels": list})
    if [type(part) for part in document["amdhsa.version"]] != [int, int]:
        raise MetadataError("invalid metadata: amdhsa.version must be two numbers")
    for kernel in document["amdhsa.kernels"]:
        _require(kernel, "a kernel", {".name": str, ".symbol": str})
        name = f"the kernel {quoted(kernel['.name'])}"
        _require(kernel, name, dict.fromkeys(_KERNEL_NUMBERS, int) | ({".args": list} if ".args" in kernel else {}))
        owner = f"an argument of {name}"
        for argument in kernel.get(".args", ()):
            _require(argument, owner, _ARGUMENT_KEYS)
            for key, choices in _CHOICES.items():
                if key in argument and argument[key] not in choices:
                    raise MetadataError(f"invalid metadata: {quoted(str(argument[key]))} is no {key}, in {name}")


def _require(mapping: Any, owner: str, keys: dict[str, type]) -> None:
    for key, kind in keys.items():
        if not isinstance(mapping, dict) or type(mapping.get(key)) is not kind:
            what = {list: "a list", int: "a number", str: "a name"}[kind]
            raise MetadataError(f"invalid metadata: {owner} needs {key}, as {what}")


def metadata_lines(document: Any) -> list[str] | None:
    """None if no block gives this document."""
    try:
        validate(document)
        return ["---", *_block(document, 0), "..."]
    except MetadataError:
        return None


def _block(mapping: dict[str, Any], depth: int) -> Iterator[str]:
    for key, value in mapping.items():
        if isinstance(value, list) and value and depth < 2 and all(isinstance(one, dict) and one for one in value):
            yield f"{_key(key, value)}:"
            if depth:
                yield from _argument_lines(_frozen(value))
            for item in () if depth else value:
                first, *rest = _block(item, 1)
                yield f"  - {first}"
                yield from [f"    {line}" for line in rest]
        else:
            yield f"{_key(key, value)}: {_flow(value, depth)}"


def _frozen(value: Any) -> bytes:
    try:
        return marshal.dumps(value)  # equal values may give other bytes, which only costs a miss in the cache
    except ValueError:
        raise MetadataError("YAML cannot express this") from None


@lru_cache(64)  # the kernels of a library have few distinct lists
def _argument_lines(frozen: bytes) -> list[str]:
    return [f"  - {_flow(item, 1)}" for item in marshal.loads(frozen)]


def _key(key: object, value: object) -> str:
    if len(text := _text(key)) > _LONGEST_KEY or (key in _TEXT_KEYS and isinstance(value, int | float)):
        raise MetadataError("YAML cannot express this")
    return text


def _flow(value: Any, depth: int) -> str:
    if isinstance(value, str):
        return _string(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int) or (isinstance(value, float) and _REAL.fullmatch(str(value))):
        return str(value)
    if isinstance(value, list) and depth < MAX_METADATA_DEPTH - 4:
        return f"[{', '.join([_flow(item, depth + 1) for item in value])}]"
    if isinstance(value, dict) and depth < MAX_METADATA_DEPTH - 4:
        return f"{{ {', '.join([f'{_key(key, item)}: {_flow(item, depth + 1)}' for key, item in value.items()])} }}"
    raise MetadataError("YAML cannot express this")


@lru_cache(4096)
def _string(value: str) -> str:
    return (
        _text(value)
        if isinstance(_scalar(value), str) and value.lower() not in ("inf", "nan")
        else f"!str {_text(value)}"
    )


@lru_cache(4096)
def _text(text: object) -> str:
    if not isinstance(text, str) or (not text.isprintable() and re.search(r"[\ud800-\udfff]", text)):
        raise MetadataError("YAML cannot express this")
    if _BARE.fullmatch(text):
        return text
    return '"' + re.sub(r'[^ -~]|["\\]', lambda found: f"\\U{ord(found[0]):08x}", text) + '"'
