; A function that turns the four fp8 values in v0 into floats in v0 to v3, each multiplied by the scale in v1.
; One source serves three GPUs:
;
;   wavesmith lower examples/dequantize.s --target gfx942
;   wavesmith lower examples/dequantize.s --target gfx950
;   wavesmith lower examples/dequantize.s --target gfx1200
;
; The data must be in the GPU's own fp8: FNUZ on gfx942, and OCP on the other two.

.globl dequantize
.type dequantize,@function
dequantize:
  cvt.f32.fp8 v4, v0, 0
  cvt.f32.fp8 v5, v0, 1
  cvt.pk.f32.fp8 v[2:3], v0, 1
  v_mul_f32 v2, v2, v1
  v_mul_f32 v3, v3, v1
  v_mul_f32 v0, v4, v1
  v_mul_f32 v1, v5, v1
  s_setpc_b64 s[30:31]
