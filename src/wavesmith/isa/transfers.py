"""How much a memory instruction moves for each lane, which its operation says."""

from wavesmith.isa.operations import Gap, Operation

WORD = 4


def bytes_moved(operation: Operation | Gap) -> int:
    """At each address. A word, where the operation names no width."""
    if isinstance(operation, Gap) or operation.name.endswith(("_pairs", "_formatted")):
        return WORD
    return operation.result.part.width // 8


def number_in(operation: Operation | Gap) -> int:
    """Its numeric argument, or 1."""
    arguments = () if isinstance(operation, Gap) else operation.arguments
    return next((int(one.name) for one in arguments if one.name.isdigit()), 1)


def offset_unit(operation: Operation | Gap) -> int:
    """The bytes in which an LDS instruction with two addresses counts its offsets."""
    return bytes_moved(operation) * number_in(operation)
