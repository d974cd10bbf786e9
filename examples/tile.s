; One wave multiplies A (16 x 16*steps) by B (16*steps x 16), both f16 and already in the order of the MFMA's lanes.
;
; It has one fault, which llvm-mc assembles in silence: the store after the loop can read the accumulator
; before the last MFMA has written it.

.amdgcn_target "amdgcn-amd-amdhsa--gfx942:xnack-"
.text
.globl tile
.p2align 8
.type tile,@function
tile:
  s_load_dwordx4 s[4:7], s[0:1], 0          ; A and B
  s_load_dwordx2 s[8:9], s[0:1], 16         ; the result
  s_load_dword s10, s[0:1], 24              ; steps, at least 1
  v_lshlrev_b32 v1, 3, v0                   ; a lane loads 8 bytes a step
  v_lshlrev_b32 v0, 4, v0                   ; and stores 16 at the end
  v_accvgpr_write_b32 a0, 0
  v_accvgpr_write_b32 a1, 0
  v_accvgpr_write_b32 a2, 0
  v_accvgpr_write_b32 a3, 0
  s_waitcnt lgkmcnt(0)
.Lstep:
  global_load_dwordx2 v[2:3], v1, s[4:5]
  global_load_dwordx2 v[4:5], v1, s[6:7]
  v_add_u32 v1, 512, v1
  s_waitcnt vmcnt(0)
  v_mfma_f32_16x16x16_f16 a[0:3], v[2:3], v[4:5], a[0:3]
  s_sub_u32 s10, s10, 1
  s_cmp_lg_u32 s10, 0
  s_cbranch_scc1 .Lstep
  global_store_dwordx4 v0, a[0:3], s[8:9]
  s_endpgm
.Lend:
.size tile, .Lend - tile

.rodata
.p2align 6
.amdhsa_kernel tile
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_kernarg_size 28
  .amdhsa_next_free_sgpr 11
  .amdhsa_next_free_vgpr 12
  .amdhsa_accum_offset 8
.end_amdhsa_kernel

.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: tile
    .symbol: tile.kd
    .args:
      - {.name: a, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: b, .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: result, .offset: 16, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: steps, .offset: 24, .size: 4, .value_kind: by_value}
    .kernarg_segment_size: 28
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .max_flat_workgroup_size: 64
    .sgpr_count: 17
    .vgpr_count: 12
    .agpr_count: 4
...
.end_amdgpu_metadata
