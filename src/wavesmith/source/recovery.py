"""Where reading goes on after a statement that failed, so that later errors are not its echoes."""

from __future__ import annotations

from collections.abc import Container

from wavesmith.errors import StatementError, suggestion
from wavesmith.source.cursor import HEAD
from wavesmith.source.descriptors import PREFIX
from wavesmith.source.expander import Expander
from wavesmith.source.faults import Faults
from wavesmith.source.kernels import Block
from wavesmith.source.text import SourceLine

OLD_FORMAT = (".hsa_code_object_version", ".hsa_code_object_isa", ".amd_kernel_code_t", ".amdgpu_hsa_kernel")
# After an error in one of these, what follows cannot be understood, or is not meant to be read.
_DECISIVE = (".include", ".amdgcn_target", ".amdhsa_kernel", ".end_amdhsa_kernel", ".error", ".err", ".abort", ".end")


class CannotGoOnError(Exception):
    pass


def recover(
    statement: str,
    place: SourceLine,
    faults: Faults,
    expander: Expander,
    descriptor: Block | None,
    directives: Container[str],
) -> None:
    while (head := HEAD.match(statement)) and head[3] == ":":
        faults.lose(head[0])
        statement = statement[head.end() :].lstrip()
    name = (head[1] or head[2]) if head else ""
    directive = name.lower()
    if faults.is_full or directive in _DECISIVE:
        raise CannotGoOnError
    faults.lose(statement)
    if descriptor:
        descriptor.has_error = True
    if name in expander.macros or faults.calls_lost_macro(name):
        faults.lose_block([])
    elif name.startswith(".") and directive not in directives:
        is_setting = descriptor is not None and directive.startswith(PREFIX)
        if not is_setting and _may_open_or_close_block(directive, expander):
            raise CannotGoOnError
    elif name.startswith("."):
        try:
            block = expander.pass_over(directive, place)
        except StatementError:
            raise CannotGoOnError from None
        if block is not None and directive != ".amdgpu_metadata":
            faults.lose_block([statement, *block])
    elif expander.macros and not faults.has_lost_block and suggestion(name, expander.macros):
        faults.lose_block([])


def is_instruction(statement: str, expander: Expander) -> bool:
    """Whether a statement that failed was probably meant as one."""
    while (head := HEAD.match(statement)) and head[3] == ":":
        statement = statement[head.end() :].lstrip()
    return head is not None and not head[3] and statement[0] != "." and head[1] not in expander.macros


def _may_open_or_close_block(unknown: str, expander: Expander) -> bool:
    structure = [*expander.directives, *_DECISIVE, ".amdgpu_metadata", ".elif"]
    return unknown in OLD_FORMAT or unknown.startswith(PREFIX) or bool(suggestion(unknown, structure, 0.75))
