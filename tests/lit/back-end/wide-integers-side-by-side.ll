; The back end joins the three loads, and GlobalISel cannot freeze a vector of i128.
; RUN: %opt -passes='scratch<target=gfx942;home=shared;max-block-size=64>' %s \
; RUN:   | llc -mcpu=gfx942 -global-isel -global-isel-abort=1 | FileCheck %s

; CHECK: ScratchSize: 0

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out) {
  %a = alloca [3 x i128], align 16, addrspace(5)
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr inbounds [3 x i128], ptr addrspace(1) %in, i32 %i
  %all = load [3 x i128], ptr addrspace(1) %own, align 16
  store [3 x i128] %all, ptr addrspace(5) %a, align 16
  %p = getelementptr inbounds i8, ptr addrspace(5) %a, i32 %i
  store i8 1, ptr addrspace(5) %p
  %j = xor i32 %i, 5
  %q = getelementptr inbounds i32, ptr addrspace(5) %a, i32 %j
  %v = load i32, ptr addrspace(5) %q
  store i32 %v, ptr addrspace(1) %out
  ret void
}
