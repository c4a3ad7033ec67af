; A repair that follows placement changes the function, and a second run must still see it as placed.
; RUN: %opt -S -passes='scratch<target=gfx942;policy=eliminate>' %s -o %t.ll
; RUN: %opt -passes='scratch<target=gfx942;policy=eliminate>' -pass-remarks-missed=scratch -disable-output %t.ll 2>&1 \
; RUN:   | FileCheck %s

; CHECK: an earlier run with the same options left it there

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel(ptr addrspace(1) %data, i32 %i) {
  %large = alloca [5000 x i32], align 16, addrspace(5)
  %small = alloca [4 x i32], align 16, addrspace(5)
  call void @llvm.memcpy.p5.p1.i64(ptr addrspace(5) %large, ptr addrspace(1) %data, i64 20000, i1 false)
  store <4 x i32> <i32 3, i32 5, i32 9, i32 1>, ptr addrspace(5) %small
  %p = getelementptr inbounds i32, ptr addrspace(5) %small, i32 %i
  %j = load i32, ptr addrspace(5) %p
  %q = getelementptr inbounds i32, ptr addrspace(5) %large, i32 %j
  ; Placement's clean-up makes this a load of a vector of pointers, which scratch-guard-promotion rewrites.
  %pair = load [1 x <2 x ptr>], ptr addrspace(5) %q, align 4
  store [1 x <2 x ptr>] %pair, ptr addrspace(1) %data
  ret void
}
