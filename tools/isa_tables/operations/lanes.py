"""Operations that move values between lanes, or between registers that M0 picks. The argument is what moves."""

from __future__ import annotations

from tools.isa_tables.operations.patterns import look_up

_PATTERNS = {
    r"readfirstlane_b32": "read_first_lane src0",
    r"(read|write)lane_b32": "{1}_lane src0",
    r"permlane16(_var)?_b32": "lanes_of_row src0",
    r"permlanex16(_var)?_b32": "lanes_of_other_row src0",
    r"permlane64_b32": "lanes_of_other_half src0",
    r"permlane(16|32)_swap_b32": "lanes_swap{1}",
    r"permlane_(bcast|up|down|xor)_b32": "lanes_{1} src0",
    r"permlane_idx_gen_b32": "pull_address",
    r"swizzle_b32": "lanes_swizzle vaddr",
    r"bpermute_b32": "lanes_pull vdata",
    r"bpermute_fi_b32": "lanes_pull_any vdata",
    r"permute_b32": "lanes_push vdata",
    r"movrels_b\d+": "indexed_source",
    r"movreld_b\d+": "indexed_destination",
    r"movrelsd_b32": "indexed_both",
    r"movrelsd_2_b32": "indexed_apart",
    r"swaprel_b32": "indexed_swap",
    r"set_gpr_idx_(on|off|idx|mode)": "index_{1}",
}


def operation_of(name: str) -> str | None:
    return look_up(_PATTERNS, name)
