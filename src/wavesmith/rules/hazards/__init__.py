"""Instructions that come too soon after another, where the hardware has no interlock."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial

from wavesmith.analysis.graph import Graph
from wavesmith.isa import registers
from wavesmith.isa.targets import PROCESSORS, Processor
from wavesmith.rules.hazards import clauses, matrix, scalar, vector
from wavesmith.rules.hazards.profiles import Profiles
from wavesmith.rules.hazards.scan import Conflict, conflicts_in
from wavesmith.rules.rule import Pad, Rule, Violation

HAZARDS = (*scalar.HAZARDS, *vector.HAZARDS, *matrix.HAZARDS)


def _distances(name: str) -> str:
    """The rule's rows as a list."""
    lines: dict[str, list[str]] = {}
    for row in HAZARDS:
        if row.rule.name == name:
            by_passes = row.wait_states.items() if isinstance(row.wait_states, dict) else ()
            figures = ", ".join(f"{count} after {passes} passes" for passes, count in by_passes) or row.wait_states
            targets = ", ".join(processor.name for processor in PROCESSORS if row.applies_to(processor))
            condition = f", {row.pairing.description}" if row.pairing else ""
            lines.setdefault(f"- {row.producer.side}, then {row.consumer}{condition}:", []).append(
                f"  - {targets}: {figures}"
            )
    return "\n".join(["Wait states needed:", "", *(line for head, rest in lines.items() for line in (head, *rest))])


RULES: tuple[Rule, ...] = (
    *(rule._replace(limits=partial(_distances, rule.name)) for rule in dict.fromkeys(row.rule for row in HAZARDS)),
    *clauses.RULES,
)


@cache
def _profiles(processor: Processor) -> Profiles:
    return Profiles(row for row in HAZARDS if row.applies_to(processor))


def check(graph: Graph) -> Iterator[Violation]:
    conflicts = conflicts_in(graph, _profiles(graph.program.target.processor))
    # A warning adds nothing where an error on the same instruction asks for as much.
    errors: dict[int, int] = {}
    for conflict in conflicts:
        if conflict.hazard.rule.doubt is None:
            errors[conflict.position] = max(errors.get(conflict.position, 0), conflict.needed - conflict.found)
    for conflict in conflicts:
        if conflict.hazard.rule.doubt is None or conflict.needed - conflict.found > errors.get(conflict.position, 0):
            yield _violation(graph, conflict)
    yield from clauses.check(graph)


def _violation(graph: Graph, conflict: Conflict) -> Violation:
    row, found, shared = conflict.hazard, conflict.found, conflict.shared & ~registers.PSEUDO
    first, second = row.producer.side, row.consumer
    distance = f"{found} wait state{'s' * (found != 1)} after"
    if names := registers.describe(shared):
        verb = {"reads": "read", "writes": "overwritten"}.get(second.action, "used")
        message = f"{names} is {verb} {distance} the {first.noun} that {first.action} it"
        notes = (
            f"{second.action} {names}",
            f"{first.action} {registers.describe(conflict.produced & ~registers.PSEUDO)}",
        )
    else:
        message, notes = (
            f"this {second.noun} comes {distance} the {first.noun} that {first.action} {first.what}",
            ("", ""),
        )
    return Violation(
        row.rule,
        conflict.position,
        f"{message}; {graph.program.target.name} needs {conflict.needed}",
        notes[0],
        conflict.producer,
        notes[1],
        shared,
        found,
        conflict.needed,
        conflict.branches,
        Pad(conflict.needed - found),
    )
