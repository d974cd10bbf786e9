"""Instructions that steer a wave, and those that a program cannot see."""

from __future__ import annotations

from tools.isa_tables.operations.patterns import look_up
from wavesmith.isa.operations import Gap

_PATTERNS = {
    r"branch": "jump",
    r"call_[bi]64": "call",
    r"endpgm": "end",
    r"barrier": "barrier",
    r"barrier_(signal|wait|init|join|leave)(_isfirst)?": "barrier_{1}",
    r"get_barrier_state": "barrier_state",
    r"([gs]et)reg_(imm32_)?b32": "{1}_register",
    r"(round|denorm)_mode": "set_{1}_mode",
    r"setvskip": "set_vskip",
    r"get_shader_cycles_u64|mem(real)?time": "read_clock",
    r"get_waveid_in_workgroup": "wave_number",
    r"subvector_loop_(begin|end)": "subvector_{1}",
    r"sendmsg_rtn_b\d+": "ask",
    r"alloc_vgpr": "allocate_vgprs",
    r"set_vgpr_msb": "set_banks",
    r"screen_partition_4se_b32": Gap.FOREIGN.value,
    r"cbranch_cdbg\w+|rfe_\w+|trap|endpgm_\w+|sendmsghalt|sethalt|setkill|code_end|illegal": Gap.FOREIGN.value,
    r"nop|inst_prefetch|wait\w+|wakeup(_barrier)?|clause|delay_alu|(inc|dec)perflevel|icache_inv|(monitor_)?sleep(_var)?|sendmsg"
    r"|set(prio|prio_inc_wg|_inst_prefetch_distance)|ttracedata(_imm)?|version|clrexcp|pipeflush": Gap.NONE.value,
}


def operation_of(name: str) -> str | None:
    return look_up(_PATTERNS, name)
