; Each spelling of the intrinsic gives an entry-block slot in the alloca address space, and leaves no trace.
; RUN: %opt -S -passes=scratch-lower-alloca %s | FileCheck %s --implicit-check-not=.alloca
target triple = "amdgcn-amd-amdhsa"

declare ptr @julia.gpu.alloca.24.8()
declare ptr addrspace(5) @julia.gpu.alloca(i64, i64)
declare ptr @scratch.alloca(i64, i64)
declare void @use(...)

; CHECK-LABEL: define void @forms(
; CHECK-NEXT: entry:
; CHECK-NEXT: %named = alloca [24 x i8], align 8, addrspace(5)
; CHECK-NEXT: %first = alloca [16 x i8], align 4, addrspace(5)
; CHECK-NEXT: %second = alloca [16 x i8], align 4, addrspace(5)
; CHECK: later:
; CHECK-NEXT: [[FLAT:%.*]] = addrspacecast ptr addrspace(5) %named to ptr
; CHECK-NEXT: @use(ptr [[FLAT]], ptr addrspace(5) %first, ptr addrspace(5) %second, ptr null)
define void @forms() {
entry:
  br label %later
later:
  %named = call ptr @julia.gpu.alloca.24.8()
  %first = call ptr addrspace(5) @julia.gpu.alloca(i64 16, i64 4)
  %second = call ptr addrspace(5) @julia.gpu.alloca(i64 16, i64 4)
  %empty = call ptr @scratch.alloca(i64 0, i64 4)
  call void (...) @use(ptr %named, ptr addrspace(5) %first, ptr addrspace(5) %second, ptr %empty)
  ret void
}
