; The 16-bit tail of a copy from an address that all threads share must be a load that GlobalISel can select.
; RUN: %opt -passes='scratch<target=gfx1100;home=shared;max-block-size=64>' %s \
; RUN:   | llc -mcpu=gfx1100 -global-isel -global-isel-abort=1 | FileCheck %s

; CHECK: ScratchSize: 0

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out) {
  %a = alloca [10 x i8], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p1.i64(ptr addrspace(5) align 4 %a, ptr addrspace(1) align 4 %in, i64 10, i1 false)
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr inbounds i8, ptr addrspace(5) %a, i32 %i
  %v = load i8, ptr addrspace(5) %p
  store i8 %v, ptr addrspace(1) %out
  ret void
}
