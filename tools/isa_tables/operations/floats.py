"""Operations on floats, scalar and vector, and dot products."""

from __future__ import annotations

import re

from tools.isa_tables.operations.patterns import SWAPPED, THREE, TWO, look_up

_ONE = "src0:{t}"
_ZERO_WINS = "(?:legacy|dx9_zero)"
# Without the type that ends the mnemonic, which is that of the result and of each float source.
_UNIFORM = {
    r"add": f"add {TWO}",
    r"sub": f"subtract {TWO}",
    r"subrev": f"subtract {SWAPPED}",
    r"mul": f"multiply {TWO}",
    rf"mul_{_ZERO_WINS}": f"multiply_legacy {TWO}",
    r"mullit": f"multiply_for_lighting {THREE}",
    # In a 16-bit opcode, "legacy" is about the other half of the destination.
    r"(fma|mad|div_fixup)(?:_legacy(?=_f16))?": f"{{1}} {THREE}",
    rf"(fma|mad)_{_ZERO_WINS}": f"{{1}}_legacy {THREE}",
    r"fmac": f"fma {TWO} vdst:{{t}}",
    r"mac": f"mad {TWO} vdst:{{t}}",
    rf"fmac_{_ZERO_WINS}": f"fma_legacy {TWO} vdst:{{t}}",
    r"mac_legacy": f"mad_legacy {TWO} vdst:{{t}}",
    r"(fma|mad)ak": f"{{1}} {TWO} literal:{{t}}",
    r"(fma|mad)mk": "{1} src0:{t} literal:{t} src1:{t}",
    r"(min|max)(|_num|imum)": f"{{1}}{{2}} {TWO}",
    r"(min|max)(|imum)3(|_num)": f"{{1}}_{{1}}{{2}}{{3}} {THREE}",
    r"(min|max)(|imum)(min|max)\2(|_num)": f"{{1}}_{{3}}{{2}}{{4}} {THREE}",
    r"med3(|_num)": f"median{{1}} {THREE}",
    r"(floor|ceil|trunc|rndne|fract)": f"{{1}} {_ONE}",
    r"(?:s_)?(rcp|rsq|sqrt|exp|log|sin|cos|tanh)(?:_iflag|_legacy)?": f"{{1}} {_ONE}",
    r"frexp_mant": f"frexp_significand {_ONE}",
    r"ldexp(?=_f16)": f"ldexp {_ONE} src1:i16",
    r"ldexp": f"ldexp {_ONE} src1:i32",
    r"trig_preop": f"trig_preop {_ONE} src1:u5",
    r"div_scale": f"div_scale {THREE}",
    r"div_fmas": f"div_fmas {THREE} vcc:mask",
    r"cube(id|sc|tc|ma)": f"cube_{{1}} {THREE}",
}
_RELATIONS = {
    "(lt|le|eq|ge|gt|lg)": "{1}", "n(lt|le|eq|ge|gt|lg)": "not_{1}",
    "o": "ordered", "u": "not_ordered", "f": "false", "(?:t|tru)": "not_false",
}  # fmt: skip
_MIXED = "src0:halves_{t} src1:halves_{t} src2:halves_{t}"
_PATTERNS = {
    **{rf"{stem}_b?f\d+": template.replace(" ", ":{t} ", 1) for stem, template in _UNIFORM.items()},
    **{rf"cmpx?_{stem}_f\d+": f"is_{relation}:mask {TWO}" for stem, relation in _RELATIONS.items()},
    r"cmpx?_class_f\d+": f"is_in_class:mask {_ONE} src1:u16",
    r"frexp_exp_(i\d+)_f\d+": f"frexp_exponent:{{1}} {_ONE}",
    r"pack_b32_f16": f"pack_floats:b32 {TWO}",
    r"(fma|mad)_mix_f32": "{1}_mixed:f32 " + _MIXED.format(t="f16"),
    r"(fma)_mix_f32_bf16": f"{{1}}_mixed:f32 {_MIXED}",
    r"(fma|mad)_mix(lo|hi)_b?f16": f"{{1}}_mixed_{{2}}:b32 {_MIXED} vdst:b32",
    r"dot2_(b?f\d+)_b?f16": "dot_floats:{1} src0:halves_{t} src1:halves_{t} src2:{1}",
    r"dot2(?:c|acc)_f32_b?f16": "dot_floats:f32 src0:halves_{t} src1:halves_{t} vdst:f32",
    r"dot4_f32_(fp8|bf8)_(?:fp8|bf8)": "dot_floats:f32 src0:bytes_{1} src1:bytes_{t} src2:f32",
}


def operation_of(name: str) -> str | None:
    plain = re.sub("^v_pk_", "v_", name)
    if (operation := look_up(_PATTERNS, plain)) is None:
        return None
    if name.startswith("s_"):
        return operation.replace("vdst", "sdst")
    return operation if plain == name else f"pair {operation}"
