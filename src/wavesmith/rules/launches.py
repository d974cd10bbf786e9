"""The pages of the faults that only a launch shows. `machine` finds them."""

from wavesmith.rules.rule import Rule

OUT_OF_BOUNDS = Rule(
    "run/out-of-bounds",
    "An access lies outside what the launch gave, or writes to a read-only array",
    """On a GPU it faults, or reads or corrupts whatever lies there. Here a load gives 0 and a store is lost. The
    finding names the nearest array and the distance. An access that a buffer's range check drops is legal.""",
    'The ISA manuals, "Out-of-Range Behavior".',
)
STEP_LIMIT = Rule(
    "run/step-limit",
    "A wave does not end",
    """It has run as many instructions as the launch allows, or it goes round a loop that changes nothing while no other
    wave can run. The launch stops there. If the kernel is only long, raise the limit.""",
    "The launch itself.",
)
DEADLOCK = Rule(
    "run/deadlock",
    "Waves wait at a barrier for ever",
    "Every wave that has not ended waits at a barrier that cannot complete. On a GPU the kernel hangs.",
    'The ISA manuals, "Barriers".',
)
RULES = (OUT_OF_BOUNDS, STEP_LIMIT, DEADLOCK)
