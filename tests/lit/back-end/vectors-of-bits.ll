; A cast between <5 x i1> and i5 would go through the stack, so the rewrite makes none.
; RUN: %opt -passes='scratch<target=gfx942;policy=eliminate;home=registers>' %s | llc -mcpu=gfx942 | FileCheck %s

; CHECK: ScratchSize: 0

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel(ptr addrspace(1) %out, <5 x i32> %words, i32 %i, i32 %j) {
  %a = alloca [4 x <5 x i1>], align 4, addrspace(5)
  store i32 0, ptr addrspace(5) %a
  %flags = icmp slt <5 x i32> %words, zeroinitializer
  %p = getelementptr inbounds <5 x i1>, ptr addrspace(5) %a, i32 %i
  store <5 x i1> %flags, ptr addrspace(5) %p, align 1
  %q = getelementptr inbounds <5 x i1>, ptr addrspace(5) %a, i32 %j
  %read = load <5 x i1>, ptr addrspace(5) %q, align 1
  %flag = extractelement <5 x i1> %read, i32 1
  %word = zext i1 %flag to i32
  store i32 %word, ptr addrspace(1) %out
  ret void
}
