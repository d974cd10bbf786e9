"""A GPU with the settings that a file can fix for it."""

from __future__ import annotations

import re

from wavesmith.errors import Error, UnsupportedTargetError, quoted, suggestion
from wavesmith.isa.features import Feature
from wavesmith.isa.processors import GPU_NAMES, PROCESSORS, Processor
from wavesmith.records import Record

_BY_NAME = {name: processor for processor in PROCESSORS for name in processor.elf_machines}


class Target(Record):
    """A processor with its settings. `None` leaves a setting open: the code must work either way."""

    name: str  # as the user or the file spelt it, which may be another name of the processor
    processor: Processor
    wave: int
    xnack: bool | None = None
    sramecc: bool | None = None

    def has(self, feature: Feature) -> bool:
        return feature in self.processor.features

    @property
    def version(self) -> tuple[int, int, int]:
        """Major, minor and stepping, for the predefined symbols."""
        name = min(self.processor.members[0].elf_machines) if self.processor.members else self.name
        return int(name[3:-2]), int(name[-2], 16), int(name[-1], 16)

    @property
    def id(self) -> str:
        settings = {"sramecc": self.sramecc, "xnack": self.xnack}
        return self.name + "".join(f":{name}{'+' if on else '-'}" for name, on in settings.items() if on is not None)

    @property
    def may_replay(self) -> bool:
        """Whether a page fault can make a memory instruction run again."""
        return self.has(Feature.XNACK) and self.xnack is not False

    @property
    def may_have_ecc(self) -> bool:
        """Whether a load of half a VGPR may write all of it."""
        return self.has(Feature.SRAMECC) and self.sramecc is not False

    @property
    def caveat(self) -> str | None:
        partial = f"{self.name} is a partial target: wavesmith knows its fp8 conversions only"
        return partial if self.has(Feature.CONVERSIONS_ONLY) else None

    def in_wave(self, wave: int | None) -> Target:
        if wave is not None and wave not in self.processor.wave_sizes:
            raise Error(f"{self.name} has no wave{wave}")
        return self._replace(wave=wave or self.wave)


def gpu_in(target_id: str) -> str | None:
    """The processor in a target id, known or not, if it has the form of a GPU's name."""
    found = re.search(r"(?:^|-)(gfx[0-9]{2,4}[0-9a-f]|gfx[0-9]{1,2}(?:-[0-9])?-generic)(?::|\Z)", target_id)
    return found[1] if found else None


def target_named(text: str) -> Target:
    """From a processor's name or a target id, with or without its triple: `amdgcn-amd-amdhsa--gfx942:xnack-`."""
    triple_and_name, *settings = text.strip().lower().split(":")
    name = triple_and_name[max(triple_and_name.find("gfx"), 0) :]
    if name not in _BY_NAME:
        targets = "; `wavesmith targets` lists the supported ones"
        if name in (one.split()[0] for one in GPU_NAMES.values()):
            raise UnsupportedTargetError(f"unsupported target {quoted(name)}: this GPU is not supported{targets}")
        # A name of the right form may be a new GPU, whose neighbour would be the wrong one, unless it swaps digits.
        meant = [one for one in _BY_NAME if not gpu_in(name) or sorted(one) == sorted(name)]
        hint = suggestion(name, meant, 0.75) or targets
        raise UnsupportedTargetError(f"unknown or unsupported target {quoted(name)}{hint}")
    target = Target(name, _BY_NAME[name], _BY_NAME[name].wave_sizes[0])
    for setting in settings:
        if setting in ("xnack+", "xnack-") and target.has(Feature.XNACK):
            target = target._replace(xnack=setting.endswith("+"))
        elif setting in ("sramecc+", "sramecc-") and target.has(Feature.SRAMECC):
            target = target._replace(sramecc=setting.endswith("+"))
        else:
            raise Error(f"{name} has no setting {quoted(setting)}")
    return target
