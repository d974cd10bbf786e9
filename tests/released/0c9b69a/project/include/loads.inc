.macro load_and_add register
  global_load_dword \register, v0, s[0:1] offset:STRIDE
  v_add_u32 \register, 1, \register
.endm
