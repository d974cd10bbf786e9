; C = A * transpose(B) on gfx942, with A (m x k) and B (n x k) in f16 and C (m x n) in f32, all in row order.
; m, n and k are multiples of 16. Launch n/16 by m/16 workgroups of 64 lanes: each wave makes a 16 x 16 tile of C.

.amdgcn_target "amdgcn-amd-amdhsa--gfx942:xnack-"
.text
.globl gemm
.p2align 8
.type gemm,@function
gemm:                                       ; s2 and s3 are the tile's column and row, and v0 is the lane
  s_load_dwordx8 s[4:11], s[0:1], 0         ; a, b, c, n and k
  v_and_b32 v1, 15, v0
  v_lshrrev_b32 v2, 4, v0
  v_lshlrev_b32 v2, 2, v2                   ; a lane holds 4 neighbours in a row, from this column on
  v_lshl_add_u32 v3, s3, 4, v1              ; its row of A and C
  v_lshl_add_u32 v4, s2, 4, v1              ; its row of B
  v_lshl_add_u32 v5, s2, 4, v2              ; its first column of C
  v_accvgpr_write_b32 a0, 0
  v_accvgpr_write_b32 a1, 0
  v_accvgpr_write_b32 a2, 0
  v_accvgpr_write_b32 a3, 0
  s_waitcnt lgkmcnt(0)
  v_mad_u32_u24 v5, v3, s10, v5
  v_mad_u32_u24 v3, v3, s11, v2
  v_mad_u32_u24 v4, v4, s11, v2
  v_lshlrev_b32 v5, 2, v5                   ; from elements to bytes
  v_lshlrev_b32 v3, 1, v3
  v_lshlrev_b32 v4, 1, v4
.Lstep:
  global_load_dwordx2 v[6:7], v3, s[4:5]
  global_load_dwordx2 v[8:9], v4, s[6:7]
  v_add_u32 v3, 32, v3
  v_add_u32 v4, 32, v4
  s_sub_i32 s11, s11, 16
  s_cmp_gt_i32 s11, 0
  s_waitcnt vmcnt(0)
  ; A lane gets 4 rows of one column of the product. With B first, those are 4 neighbours in a row of C.
  v_mfma_f32_16x16x16_f16 a[0:3], v[8:9], v[6:7], a[0:3]
  s_cbranch_scc1 .Lstep
  s_nop 5                                   ; the store must not read the sums before they are written
  global_store_dwordx4 v5, a[0:3], s[8:9]
  s_endpgm
.Lend:
.size gemm, .Lend - gemm

.rodata
.p2align 6
.amdhsa_kernel gemm
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_system_sgpr_workgroup_id_y 1
  .amdhsa_kernarg_size 32
  .amdhsa_next_free_sgpr 12
  .amdhsa_next_free_vgpr 16
  .amdhsa_accum_offset 12
.end_amdhsa_kernel

.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: gemm
    .symbol: gemm.kd
    .args:
      - {.name: a, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: b, .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: c, .offset: 16, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: "n", .offset: 24, .size: 4, .value_kind: by_value, .type_name: int}
      - {.name: k, .offset: 28, .size: 4, .value_kind: by_value, .type_name: int}
    .kernarg_segment_size: 32
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .max_flat_workgroup_size: 64
    .sgpr_count: 18
    .vgpr_count: 16
    .agpr_count: 4
...
.end_amdgpu_metadata
