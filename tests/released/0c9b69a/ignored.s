; Every fault here is silenced by a comment.
.macro early register
  ds_read_b32 \register, v0
  v_mov_b32 v9, \register
.endm
  s_load_dword s6, s[0:1], 0
  s_mov_b32 s7, s6                   ; wavesmith: ignore[wait/read-before-load]
  v_rcp_f32 v6, v2
  v_mov_b32 v7, v6                   // wavesmith: ignore[trans-result]
  v_cmp_eq_u32 vcc, v0, v1
  v_cndmask_b32 v2, v3, v4, vcc      ; wavesmith: ignore[hazard/mask-to-valu, hazard/sgpr-to-valu]
  early v8                           ; wavesmith: ignore[wait]
  s_endpgm
