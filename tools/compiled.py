"""Kernels made by llc 22 from seeded IR, and the cost of their repair: python -m tools.compiled

Each kernel loses every s_nop and wait, `fix` mends it, and the result is set beside what LLVM had inserted.
"""

from __future__ import annotations

import random
import re
import subprocess
from collections import Counter

import wavesmith

_MATRIX = {
    "gfx9": "call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32"
    "(float {a}, float {b}, <4 x float> {c}, i32 0, i32 0, i32 0)",
    "gfx1": "call <4 x float> @llvm.fma.v4f32(<4 x float> {c}, <4 x float> {c}, <4 x float> %start)",
}
# Each makes the float {r} from the earlier floats {a} and {b}.
_STEPS = [
    "{r} = fmul float {a}, {b}",
    "{r} = fdiv float {a}, {b}",
    "{r} = call float @llvm.amdgcn.exp2.f32(float {a})",
    "{r} = call float @llvm.amdgcn.readfirstlane.f32(float {a})",
    "{r} = call float @llvm.amdgcn.update.dpp.f32(float {b}, float {a}, i32 273, i32 15, i32 15, i1 false)",
    "{r}.less = fcmp olt float {a}, {b}\n{r} = select i1 {r}.less, float {b}, float 3.0",
    "{r}.at = getelementptr float, ptr addrspace(1) %row, i32 {n}\n{r} = load float, ptr addrspace(1) {r}.at",
    "{r}.at = getelementptr float, ptr addrspace(1) %row, i32 {n}\n{r} = load float, ptr addrspace(1) {r}.at",
    "{r}.at = getelementptr float, ptr addrspace(3) %slot, i32 {n}\n{r} = load float, ptr addrspace(3) {r}.at",
    "store float {a}, ptr addrspace(3) %slot\n{r} = fadd float {a}, 1.0",
]
_KERNEL = """
@shared = addrspace(3) global [1024 x float] poison
define amdgpu_kernel void @kernel(ptr addrspace(1) %data, i32 %steps, <4 x float> %start) {{
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %first = getelementptr float, ptr addrspace(1) %data, i32 %lane
  %slot = getelementptr float, ptr addrspace(3) @shared, i32 %lane
  br label %loop
loop:
  %step = phi i32 [0, %entry], [%next, %latch]
  %sum0 = phi <4 x float> [%start, %entry], [%sum{sums}, %latch]
  %row = getelementptr <64 x float>, ptr addrspace(1) %first, i32 %step
  %x0 = load float, ptr addrspace(1) %row
  {body}
  %is_large = fcmp ogt float %x{last}, 1.0
  br i1 %is_large, label %keep, label %latch
keep:
  store <4 x float> %sum{sums}, ptr addrspace(1) %row
  br label %latch
latch:
  %next = add i32 %step, 1
  %more = icmp ult i32 %next, %steps
  br i1 %more, label %loop, label %done
done:
  store <4 x float> %sum{sums}, ptr addrspace(1) %first
  ret void
}}
"""


def kernel_text(target: str, seed: int, length: int = 60) -> str:
    noise, body, sums = random.Random(seed), [], 0
    for number in range(1, length + 1):
        a, b = (f"%x{noise.randrange(max(number - reach, 0), number)}" for reach in (2, 8))
        body.append(noise.choice(_STEPS).format(r=f"%x{number}", a=a, b=b, n=noise.randrange(200)))
        if number % 4 == 0:
            product = _MATRIX[target[:4]].format(a=f"%x{number}", b=b, c=f"%mixed{sums}")
            body += [
                f"%mixed{sums} = insertelement <4 x float> %sum{sums}, float {a}, i32 1",
                f"%sum{sums + 1} = {product}",
            ]
            sums += 1
    return _KERNEL.format(body="\n".join(body), last=length, sums=sums)


def compiled(text: str, target: str) -> str:
    command = ["llc-22", "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={target}", "-O2"]
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def stripped(source: str) -> str:
    return re.sub(r"(?m)^\s*(s_nop|s_wait|v_nop).*\n", "", source)


def _cost(source: str, target: str) -> Counter[str]:
    code = wavesmith.disassemble(wavesmith.assemble(source), target)
    code = code[: 1 + max(at for at, one in enumerate(code) if one.opcode.name == "s_endpgm")]
    return Counter(
        states=sum(one.wait_states for one in code if one.opcode.name == "s_nop"),
        waits=sum(one.opcode.name == "s_waitcnt" for one in code),
    )


def main() -> None:
    print("| Target | Inserted by | Wait states | `s_waitcnt` |\n|---|---|---|---|")
    for target in ("gfx90a", "gfx942", "gfx950"):
        sources = [compiled(kernel_text(target, seed), target) for seed in range(50)]
        versions = {
            "llc 22": sources,
            "`fix --strict`": [wavesmith.fix(stripped(source), strict=True) for source in sources],
            "`fix`": [wavesmith.fix(stripped(source)) for source in sources],
        }
        for author, texts in versions.items():
            cost = sum((_cost(text, target) for text in texts), Counter[str]())
            print(f"| {target} | {author} | {cost['states']:,} | {cost['waits']:,} |")


if __name__ == "__main__":
    main()
