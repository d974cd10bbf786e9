"""The pages of the faults that only a launch shows."""

from wavesmith.rules.rule import Rule

_OVER = """An access is over only when its counter has been awaited, so a barrier alone does not publish it. The order
    in which the waves happened to run here plays no part. Atomics do not race with each other, nor do writes of the
    same value."""
LDS_RACE = Rule(
    "run/lds-race",
    "Two waves use the same bytes of LDS, one writes, and nothing orders them",
    f"On a GPU either may come first. Wait for the earlier access, and then pass a barrier.\n\n{_OVER}",
    'The ISA manuals, "Barriers" and "Data Dependency Resolution"; AMDGPUUsage, "Memory Model".',
)
MEMORY_RACE = Rule(
    "run/memory-race",
    "Two waves use the same bytes of global memory, one writes, and nothing orders them",
    f"""On a GPU either may come first. Within a workgroup a barrier orders them. Between workgroups it takes a flag:
    the first waits for its accesses and then sets it, and the second sees it before it goes on.\n\n{_OVER}""",
    'AMDGPUUsage, "Memory Model".',
)
OUT_OF_BOUNDS = Rule(
    "run/out-of-bounds",
    "An access lies outside what the launch gave, or writes to a read-only array",
    """On a GPU it faults, or reads or corrupts whatever lies there. Here a load gives 0 and a store is lost. The
    finding names the nearest array and the distance. An access that a buffer's range check drops is legal.""",
    'The ISA manuals, "Out-of-Range Behavior".',
)
UNDEFINED_VALUE = Rule(
    "run/undefined-value",
    "A value that nothing wrote reaches global memory, an address or a branch",
    """Registers, LDS and scratch start with whatever an earlier wave left there. Here that is 0, so the launch may give
    the right numbers where a GPU does not. The finding names the instruction that first read the value. Write it before
    that, in every lane that is used, or mask it away. A float times 0 is not masked, since it may be a NaN.""",
    'AMDGPUUsage, "Initial Kernel Execution State".',
)
STEP_LIMIT = Rule(
    "run/step-limit",
    "A wave does not end",
    """It has run as many instructions as the launch allows, or it goes round a loop that changes nothing while no other
    wave can run, or what decides the branches of its loop is the same on every trip. The launch stops there. If the
    kernel is only long, raise the limit.""",
    "The launch itself.",
)
DEADLOCK = Rule(
    "run/deadlock",
    "Waves wait at a barrier for ever",
    "Every wave that has not ended waits at a barrier that cannot complete. On a GPU the kernel hangs.",
    'The ISA manuals, "Barriers".',
)
RULES = (LDS_RACE, MEMORY_RACE, OUT_OF_BOUNDS, UNDEFINED_VALUE, STEP_LIMIT, DEADLOCK)
