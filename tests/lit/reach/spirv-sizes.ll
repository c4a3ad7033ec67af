; SPIR-V has no array of no elements, and none of a run-time size. The execution tests run such code.
; RUN: %opt -S -passes='default<O0>' %s | FileCheck %s --implicit-check-not='[0 x'
; RUN: %opt -passes='default<O0>' %s | llc -O0 -filetype=obj -o %t.spv && spirv-val %t.spv
; RUN: %opt -passes='default<O3>' %s | llc -filetype=obj -o %t.spv && spirv-val %t.spv
; CHECK: alloca [196 x i8]
; CHECK: alloca [8 x i32]
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G1"
target triple = "spirv64-unknown-unknown"
%record = type { i32, [0 x i32], [48 x i32] }

define spir_kernel void @kernel(ptr addrspace(1) %out, i64 %i, i64 %j) {
  %r = alloca %record, align 4
  call void @llvm.memcpy.p0.p1.i64(ptr align 4 %r, ptr addrspace(1) align 4 %out, i64 196, i1 false)
  %p = getelementptr inbounds %record, ptr %r, i64 0, i32 2, i64 %i
  store i32 7, ptr %p, align 4
  %q = getelementptr inbounds %record, ptr %r, i64 0, i32 2, i64 %j
  %v = load i32, ptr %q, align 4
  store i32 %v, ptr addrspace(1) %out, align 4
  ret void
}

define spir_kernel void @bounded(ptr addrspace(1) %data, i32 %radius, i32 %i, i32 %j) {
  %r = and i32 %radius, 7
  %n = add nuw nsw i32 %r, 1
  %window = alloca i32, i32 %n, align 4
  %bytes = shl i32 %n, 2
  call void @llvm.memcpy.p0.p1.i32(ptr align 4 %window, ptr addrspace(1) align 4 %data, i32 %bytes, i1 false)
  %p = getelementptr inbounds i32, ptr %window, i32 %i
  store i32 9, ptr %p, align 4
  %q = getelementptr inbounds i32, ptr %window, i32 %j
  %v = load i32, ptr %q, align 4
  store i32 %v, ptr addrspace(1) %data, align 4
  ret void
}
