; Misaligned accesses, copies and partial fills are declined, and get selects.
; RUN: %opt -S -disable-verify -passes='scratch<target=%S/Inputs/vgpr.toml;home=registers>' %s | FileCheck %s --implicit-check-not=alloca
; CHECK-COUNT-3: define
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @misaligned(ptr addrspace(1) %out, i32 %i, ptr %callee) {
  %bytes = alloca [16 x i8], align 4, addrspace(5)
  call void @llvm.lifetime.start(i64 -1, ptr addrspace(5) %bytes)
  %at = getelementptr inbounds i8, ptr addrspace(5) %bytes, i32 %i
  store i8 7, ptr addrspace(5) %at
  store i16 9, ptr addrspace(5) %at, align 1
  %word = load i32, ptr addrspace(5) %bytes
  store i32 %word, ptr addrspace(1) %out
  call void @llvm.lifetime.end(i64 -1, ptr addrspace(5) %bytes)
  ret void
}

define amdgpu_kernel void @copied(ptr addrspace(1) %out, i32 %i, ptr %callee) {
  %bytes = alloca [16 x i8], align 4, addrspace(5)
  call void @llvm.lifetime.start(i64 -1, ptr addrspace(5) %bytes)
  %at = getelementptr inbounds i8, ptr addrspace(5) %bytes, i32 %i
  store i8 7, ptr addrspace(5) %at
  call void @llvm.memcpy(ptr addrspace(1) %out, ptr addrspace(5) %bytes, i32 16, i1 false)
  %word = load i32, ptr addrspace(5) %bytes
  store i32 %word, ptr addrspace(1) %out
  call void @llvm.lifetime.end(i64 -1, ptr addrspace(5) %bytes)
  ret void
}

define amdgpu_kernel void @partly_filled(ptr addrspace(1) %out, i32 %i, ptr %callee) {
  %bytes = alloca [16 x i8], align 4, addrspace(5)
  call void @llvm.lifetime.start(i64 -1, ptr addrspace(5) %bytes)
  %at = getelementptr inbounds i8, ptr addrspace(5) %bytes, i32 %i
  store i8 7, ptr addrspace(5) %at
  call void @llvm.memset(ptr addrspace(5) %bytes, i8 0, i32 2, i1 false)
  %word = load i32, ptr addrspace(5) %bytes
  store i32 %word, ptr addrspace(1) %out
  call void @llvm.lifetime.end(i64 -1, ptr addrspace(5) %bytes)
  ret void
}
