; The copy is made in the alloca address space, with its size and alignment. A private object needs none.
; RUN: %opt -S -passes=scratch-byval %s | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; CHECK: define internal void @callee(ptr addrspace(5) byval([5 x i32]) align 16 %copy)
; CHECK-NEXT: [[FLAT:%.*]] = addrspacecast ptr addrspace(5) %copy to ptr
; CHECK-NEXT: store i32 1, ptr [[FLAT]]
define internal void @callee(ptr nonnull byval([5 x i32]) align 16 %copy) {
  store i32 1, ptr %copy
  ret void
}

; CHECK-LABEL: @caller(
; CHECK-NEXT: [[COPY:%.*]] = alloca [5 x i32], align 16, addrspace(5)
; CHECK: @llvm.memcpy.p5.p0.i64(ptr addrspace(5) align 16 [[COPY]], ptr align 16 %flat, i64 20, i1 false)
; CHECK-NEXT: call void @callee(ptr addrspace(5) byval([5 x i32]) align 16 [[COPY]])
; CHECK-NOT: memcpy
; CHECK: call void @callee(ptr addrspace(5) byval([5 x i32]) align 16 %private)
define void @caller(ptr %flat, ptr addrspace(5) %private) {
  call void @callee(ptr byval([5 x i32]) align 16 %flat)
  %cast = addrspacecast ptr addrspace(5) %private to ptr
  call void @callee(ptr byval([5 x i32]) align 16 %cast)
  ret void
}
