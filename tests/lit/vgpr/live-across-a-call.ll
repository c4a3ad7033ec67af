; That back end cannot spill, so an object live across a call gets an ordinary home. Most intrinsics are no calls.
; RUN: %opt -S -disable-verify -passes='scratch<target=%S/Inputs/vgpr.toml;home=registers>' %s | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: @across(
; CHECK-NOT: alloca
define amdgpu_kernel void @across(ptr addrspace(1) %out, i32 %i, ptr %callee) {
  %bytes = alloca [16 x i8], align 4, addrspace(5)
  call void @llvm.lifetime.start(i64 -1, ptr addrspace(5) %bytes)
  %at = getelementptr inbounds i8, ptr addrspace(5) %bytes, i32 %i
  store i8 7, ptr addrspace(5) %at
  call void %callee()
  %word = load i32, ptr addrspace(5) %bytes
  store i32 %word, ptr addrspace(1) %out
  call void @llvm.lifetime.end(i64 -1, ptr addrspace(5) %bytes)
  ret void
}

; CHECK-LABEL: @ended_before(
; CHECK: addrspace(13)
define amdgpu_kernel void @ended_before(ptr addrspace(1) %out, i32 %i, ptr %callee) {
  %bytes = alloca [16 x i8], align 4, addrspace(5)
  call void @llvm.lifetime.start(i64 -1, ptr addrspace(5) %bytes)
  %at = getelementptr inbounds i8, ptr addrspace(5) %bytes, i32 %i
  store i8 7, ptr addrspace(5) %at
  %word = load i32, ptr addrspace(5) %bytes
  store i32 %word, ptr addrspace(1) %out
  call void @llvm.lifetime.end(i64 -1, ptr addrspace(5) %bytes)
  call void %callee()
  ret void
}

; CHECK-LABEL: @across_barrier(
; CHECK: addrspace(13)
define amdgpu_kernel void @across_barrier(ptr addrspace(1) %out, i32 %i, ptr %callee) {
  %bytes = alloca [16 x i8], align 4, addrspace(5)
  call void @llvm.lifetime.start(i64 -1, ptr addrspace(5) %bytes)
  %at = getelementptr inbounds i8, ptr addrspace(5) %bytes, i32 %i
  store i8 7, ptr addrspace(5) %at
  call void @llvm.amdgcn.s.barrier()
  %word = load i32, ptr addrspace(5) %bytes
  store i32 %word, ptr addrspace(1) %out
  call void @llvm.lifetime.end(i64 -1, ptr addrspace(5) %bytes)
  ret void
}
