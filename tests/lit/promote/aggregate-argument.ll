; An aggregate argument that is only indexed is read in place, and keeps its offset and size among the arguments.
; RUN: %opt -S -passes='scratch<target=gfx942>' %s -o %t.ll
; RUN: FileCheck %s --implicit-check-not=alloca < %t.ll
; RUN: llc %t.ll -o - | FileCheck %s --check-prefix=LAYOUT
; RUN: llc -mcpu=gfx942 %s -o - | FileCheck %s --check-prefix=LAYOUT
; CHECK: @kernel(ptr addrspace(1) %out, i8 %small, ptr addrspace(4) byref([64 x i64]) align 8 %table)
; LAYOUT: .offset: 16
; LAYOUT-NEXT: .size: 512
; LAYOUT-NEXT: .value_kind: by_value
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i8 %small, [64 x i64] %table) {
  %copy = alloca [64 x i64], align 8, addrspace(5)
  store [64 x i64] %table, ptr addrspace(5) %copy
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr inbounds i64, ptr addrspace(5) %copy, i32 %thread
  %entry = load i64, ptr addrspace(5) %at
  store i64 %entry, ptr addrspace(1) %out
  ret void
}
