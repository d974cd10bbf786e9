"""The rules about LDS that is used while an operation on it may be in flight."""

from wavesmith.rules.rule import Doubt, Rule

_MANUALS = 'The ISA manuals, "Data Dependency Resolution"'
_ADDRESSES = """Addresses are worked out for each work-item and each round of a loop, from constants and work-item ids.
    The finding names the bytes where they are known. An address that depends on an argument may overlap anything at
    or above its offset."""

READ = Rule(
    "wait/lds-read-before-load",
    "LDS is read while a load to those bytes may be in flight",
    f"""The read may see old data. A kernel that reads one buffer while it fills another is right.\n\n{_ADDRESSES}
    Such a load is reported at the first read that it may concern.""",
    f"{_MANUALS}; ROCm/aiter pull request 5561.",
    Doubt.UNSTATED,
    advisory=True,
)
LOAD_AT_BARRIER = Rule(
    "wait/barrier-before-load",
    "A load to LDS may be in flight at the last barrier before another wave reads those bytes",
    f"The barrier does not wait for the load, and no other wave can. So the read may see old data.\n\n{_ADDRESSES}",
    f"{_MANUALS}; ROCm/aiter pull request 5561.",
    Doubt.UNSTATED,
    advisory=True,
)
WRITE = Rule(
    "wait/lds-write-before-store",
    "LDS is written while an asynchronous or tensor store from those bytes may be in flight",
    f"The new data may reach memory in place of the old.\n\n{_ADDRESSES}",
    'AMDGPUUsage, "Memory Model GFX125x".',
    Doubt.UNSTATED,
    advisory=True,
)
WRITE_AT_BARRIER = Rule(
    "sync/lds-write-at-barrier",
    "An LDS write may be in flight at the last barrier before those bytes are read",
    f"""A barrier waits for no counter. So another wave can pass it, and read the bytes before they are
    written.\n\n{_ADDRESSES}""",
    'The ISA manuals, at s_barrier; AMDGPUUsage, "Memory Model".',
    Doubt.UNSTATED,
)
READ_AT_BARRIER = Rule(
    "sync/lds-read-at-barrier",
    "An LDS read may be in flight at the last barrier before another wave overwrites those bytes",
    f"""A barrier waits for no counter. So another wave can pass it, and replace the bytes before they are
    read.\n\n{_ADDRESSES}""",
    "The ISA manuals, at s_barrier; triton-lang/triton pull request 11765.",
    Doubt.UNSTATED,
)
RULES = (READ, LOAD_AT_BARRIER, WRITE, WRITE_AT_BARRIER, READ_AT_BARRIER)
