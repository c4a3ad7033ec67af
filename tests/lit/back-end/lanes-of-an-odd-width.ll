; SROA can leave such a vector, and the back end packs it on the stack. The kernel must not be called free of scratch.
; RUN: %if llvm-22 %{ llc -mcpu=gfx942 %s -o - | FileCheck %s --check-prefix=STOCK %}
; RUN: %opt -passes='scratch<target=gfx942>' -pass-remarks-analysis=scratch -disable-output %s 2>&1 | FileCheck %s

; STOCK: ScratchSize: 16
; CHECK: free of scratch: false

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i24 %x) {
  %one = insertelement <4 x i24> poison, i24 %x, i64 0
  %all = shufflevector <4 x i24> %one, <4 x i24> poison, <4 x i32> zeroinitializer
  store <4 x i24> %all, ptr addrspace(1) %out, align 16
  ret void
}
