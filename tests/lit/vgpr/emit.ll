; Pointers, null operands and overloaded intrinsics all move, and the allocas say where they lie.
; RUN: %opt -S -disable-verify -passes='scratch<target=%S/Inputs/vgpr.toml;home=registers>' %s -o %t.ll
; RUN: FileCheck %s --implicit-check-not='ptr addrspace(5) %' < %t.ll
; RUN: %opt -S -disable-verify -passes=scratch-lower-vgpr %t.ll | opt -S -passes=verify | not grep -E 'alloca|vgpr[.s]|addrspace.13. %'
target triple = "amdgcn-amd-amdhsa"

; CHECK: %marked = alloca [10 x i8], align 4, addrspace(13), !amdgpu.allocated.vgprs [[FIRST:![0-9]+]]
; CHECK-NEXT: %unmarked = alloca [16 x i8], align 4, addrspace(13), !amdgpu.allocated.vgprs [[SECOND:![0-9]+]]
; CHECK-NEXT: call void @llvm.amdgcn.vgpr.lifetime.start.p13(ptr addrspace(13) %unmarked)
; CHECK-NEXT: call void @llvm.amdgcn.vgpr.lifetime.start.p13(ptr addrspace(13) %marked)
; CHECK-NEXT: call void @llvm.memset.p13.i32(
; CHECK: select i1 %c, ptr addrspace(13) %to, ptr addrspace(13) null
; CHECK: call void @llvm.amdgcn.vgpr.lifetime.end.p13(ptr addrspace(13) %marked)
; CHECK: [[FIRST]] = !{i32 0, i32 12}
; CHECK: [[SECOND]] = !{i32 12, i32 16}
define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %i, i32 %j, i1 %c) {
  %marked = alloca [10 x i8], align 1, addrspace(5)
  %unmarked = alloca [16 x i8], align 4, addrspace(5)
  call void @llvm.lifetime.start(i64 -1, ptr addrspace(5) %marked)
  call void @llvm.memset(ptr addrspace(5) %marked, i8 0, i32 10, i1 false)
  %to = getelementptr inbounds i8, ptr addrspace(5) %marked, i32 %i
  %maybe = select i1 %c, ptr addrspace(5) %to, ptr addrspace(5) null
  store i8 7, ptr addrspace(5) %maybe
  %from = getelementptr inbounds i8, ptr addrspace(5) %marked, i32 %j
  %byte = load i8, ptr addrspace(5) %from
  call void @llvm.lifetime.end(i64 -1, ptr addrspace(5) %marked)
  %other = getelementptr inbounds i8, ptr addrspace(5) %unmarked, i32 %i
  store i8 %byte, ptr addrspace(5) %other
  %word = load i32, ptr addrspace(5) %unmarked
  store i32 %word, ptr addrspace(1) %out
  ret void
}
