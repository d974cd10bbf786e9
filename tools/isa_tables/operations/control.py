"""Instructions that steer a wave, and those that a program cannot see."""

from __future__ import annotations

from tools.isa_tables.operations.patterns import look_up
from wavesmith.isa.operations import Gap

_PATTERNS = {
    r"branch": "jump",
    r"call_[bi]64": "call",
    r"endpgm": "end",
    r"barrier": "barrier",
    r"barrier_(signal|wait)": "barrier_{1}",
    r"set_vgpr_msb": "set_banks",
    r"cbranch_cdbg\w+|rfe_\w+|trap|endpgm_\w+|sendmsghalt|sethalt|setkill": Gap.FOREIGN.value,
    r"nop|wait\w+|wakeup(_barrier)?|clause|delay_alu|(inc|dec)perflevel|icache_inv|(monitor_)?sleep(_var)?|sendmsg"
    r"|set(prio|prio_inc_wg|_inst_prefetch_distance)|ttracedata(_imm)?|version": Gap.NONE.value,
}


def operation_of(name: str) -> str | None:
    return look_up(_PATTERNS, name)
