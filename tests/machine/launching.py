"""Runs a few instructions in one wave, and shows its registers afterwards."""

import re

import numpy as np
from support import lines

from wavesmith import jobs, running
from wavesmith.isa import registers
from wavesmith.isa.descriptor import settings_of
from wavesmith.isa.targets import target_named
from wavesmith.machine import scheduler
from wavesmith.machine.batch import FIRST_VECTOR
from wavesmith.machine.events import Observer
from wavesmith.options import Options


def kernel(body, target="gfx942", wave=None, **settings):
    """Source of a kernel with a pointer to its arguments in s[0:1]. Each keyword is a setting of the descriptor."""
    chosen = target_named(target).in_wave(wave)
    own = {"user_sgpr_kernarg_segment_ptr": 1, "next_free_vgpr": 128, "next_free_sgpr": 64, "float_denorm_mode_32": 3}
    if "tg_split" in settings_of(chosen.processor):
        own |= {"accum_offset": 128, "next_free_vgpr": 256}
    if len(chosen.processor.wave_sizes) > 1:
        own["wavefront_size32"] = int(chosen.wave == 32)
    listed = "".join(f".amdhsa_{name} {value}\n" for name, value in (own | settings).items())
    head = f'.amdgcn_target "amdgcn-amd-amdhsa--{target}"\nk:\n'
    return f"{head}{lines(body)}s_endpgm\n.rodata\n.amdhsa_kernel k\n{listed}.end_amdhsa_kernel\n"


def _rows(batch, name):
    """Such as `v3`, `a0_15` for a[0:15], `s4`, `vcc` or `m0`."""
    if found := re.fullmatch(r"(v|a|s|ttmp)(\d+)(?:_(\d+))?", name):
        first = registers.FILE_BASES[found[1]] + int(found[2])
        count = int(found[3] or found[2]) - int(found[2]) + 1
    else:
        first, count = registers.lowest(registers.named(name)), registers.named(name).bit_count()
    if first >= FIRST_VECTOR:
        return batch.vectors[first - FIRST_VECTOR : first - FIRST_VECTOR + count, 0]
    return batch.scalars[first : first + count, 0, 0]


class Wave(Observer):
    """`wave.v1` is an array of lanes, `wave.v0_3` has a row for each register, and a scalar or a pair is a number."""

    def __init__(self, values):
        self._values = values

    def started(self, batch):
        self.batch, self.launch = batch, batch.launch
        for name, value in self._values.items():
            rows = _rows(batch, name)
            if rows.ndim == 1 and isinstance(value, int):
                value = [value >> 32 * word & 0xFFFFFFFF for word in range(len(rows))]
            value = np.asarray(value, np.float32 if isinstance(value, float) else None)
            rows[...] = value.view(np.uint32) if value.dtype == np.float32 else (value.astype(object) % 2**32)

    def __getattr__(self, name):
        rows = _rows(self.batch, name)
        if rows.ndim == 1:
            return sum(int(word) << 32 * at for at, word in enumerate(rows))
        return rows[0] if len(rows) == 1 else rows


def execute(body, target="gfx942", *, wave=None, args=None, settings=None, observers=(), **values):
    """Each keyword gives registers their values: integers, or float32 as its bits."""
    source = jobs.text_input(kernel(body, target, wave, **settings or {}))
    launch = running.prepare(source, Options(wave=wave), args or {}, 1, target_named(target).in_wave(wave).wave)
    scheduler.run(launch, [observer := Wave(values), *observers], 100_000)
    return observer


class _Sweep(Observer):
    def __init__(self, values, results):
        self._values, self.results = values, {name: {} for name in results}

    def started(self, batch):
        for name, value in self._values.items():
            rows = batch.vectors[registers.FILE_BASES["v"] + int(name[1:]) - FIRST_VECTOR]
            rows[...] = value.reshape(-1, rows.shape[1])[batch.workgroups]

    def finished(self, batch):
        for name, parts in self.results.items():
            parts[batch.workgroups[0]] = batch.vectors[registers.FILE_BASES["v"] + int(name[1:]) - FIRST_VECTOR].ravel()


def execute_on_all(body, target, *, results=("v0",), settings=None, **values):
    """Each keyword gives a VGPR an array of words. There is a lane for each element, in as many waves as it takes."""
    wave, lanes = target_named(target).in_wave(None).wave, len(next(iter(values.values())))
    source = jobs.text_input(kernel(body, target, **settings or {}))
    scheduler.run(running.prepare(source, Options(), {}, lanes // wave, wave), [sweep := _Sweep(values, results)], 1000)
    return {name: np.concatenate([parts[at] for at in sorted(parts)]) for name, parts in sweep.results.items()}
