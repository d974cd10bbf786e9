; Faults that the baseline knows.
.include "loads.inc"
.globl known
.type known,@function
known:
  load_and_add v1
  load_and_add v1
  s_waitcnt vmcnt(0)
  v_mfma_f32_16x16x16_f16 a[0:3], v[2:3], v[4:5], 0
  global_store_dwordx4 v0, a[0:3], s[2:3]
  v_readfirstlane_b32 s4, v0
  global_store_dword v0, v1, s[4:5]
  s_load_dword s6, s[0:1], 0
  s_add_u32 s7, s6, 0x1234
  v_rcp_f32 v6, v2                 ; the settings ignore this one
  v_mov_b32 v7, v6
  s_mov_b32 m0, 0                  ; a warning, which counts since the settings are strict
  buffer_load_dword v0, s[8:11], 0 offen lds
  s_endpgm
.rodata
.p2align 6
.amdhsa_kernel known
  .amdhsa_next_free_vgpr 12
  .amdhsa_next_free_sgpr 16
  .amdhsa_accum_offset 8
.end_amdhsa_kernel
