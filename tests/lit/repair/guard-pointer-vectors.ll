; Stock promotion makes invalid casts wherever pointers and vector accesses meet in an object. With integers it works.
; RUN: %opt -S -mcpu=gfx942 -passes='scratch-guard-promotion,function(amdgpu-promote-alloca-to-vector)' %s -o %t.ll
; RUN: FileCheck %s --implicit-check-not='= alloca' < %t.ll
; RUN: llc -mcpu=gfx942 %t.ll -o /dev/null
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: @pointers_over_integers(
; CHECK: ptrtoint <2 x ptr> %v to <2 x i64>
define amdgpu_kernel void @pointers_over_integers(ptr addrspace(1) %out, <2 x ptr> %v, i32 %i, i32 %j) {
  %a = alloca [4 x i64], align 16, addrspace(5)
  %p = getelementptr i64, ptr addrspace(5) %a, i32 %i
  store <2 x ptr> %v, ptr addrspace(5) %p
  %q = getelementptr i64, ptr addrspace(5) %a, i32 %j
  %r = load <2 x ptr>, ptr addrspace(5) %q
  store <2 x ptr> %r, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: @floats_over_pointers(
; CHECK: {{freeze|insertelement}} <4 x i64>
define amdgpu_kernel void @floats_over_pointers(ptr addrspace(1) %out, <4 x float> %v, i32 %i, i32 %j) {
  %a = alloca [4 x ptr], align 16, addrspace(5)
  %p = getelementptr ptr, ptr addrspace(5) %a, i32 %i
  store <4 x float> %v, ptr addrspace(5) %p
  %q = getelementptr ptr, ptr addrspace(5) %a, i32 %j
  %r = load ptr, ptr addrspace(5) %q
  store ptr %r, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: @wide_pointer_over_narrow_ones(
; CHECK: extractelement <2 x i32>
define amdgpu_kernel void @wide_pointer_over_narrow_ones(ptr addrspace(1) %out, ptr %v, i32 %j) {
  %a = alloca [2 x ptr addrspace(3)], align 8, addrspace(5)
  store ptr %v, ptr addrspace(5) %a
  %q = getelementptr ptr addrspace(3), ptr addrspace(5) %a, i32 %j
  %r = load ptr addrspace(3), ptr addrspace(5) %q
  store ptr addrspace(3) %r, ptr addrspace(1) %out
  ret void
}

; Pointers that are only accessed one at a time stay pointers.
; CHECK-LABEL: @harmless(
; CHECK: {{freeze|insertelement}} <4 x ptr>
define amdgpu_kernel void @harmless(ptr addrspace(1) %out, ptr %v, i32 %i, i32 %j) {
  %a = alloca [4 x ptr], align 16, addrspace(5)
  %p = getelementptr ptr, ptr addrspace(5) %a, i32 %i
  store ptr %v, ptr addrspace(5) %p
  %q = getelementptr ptr, ptr addrspace(5) %a, i32 %j
  %r = load ptr, ptr addrspace(5) %q
  store ptr %r, ptr addrspace(1) %out
  ret void
}
