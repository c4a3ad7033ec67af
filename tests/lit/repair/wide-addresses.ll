; Wide integers that are indices or addresses, in constant expressions too.
; RUN: %opt -S -passes=scratch-i128 < %s | FileCheck %s --implicit-check-not='{{i(96|128)}}'
target triple = "spirv64-unknown-unknown"

@g = addrspace(1) global i32 0

; CHECK: ptrtoint ptr addrspace(1) %p to i64
; CHECK: getelementptr i32, ptr addrspace(1) %{{.*}}, i64 %
; CHECK: store i64 ptrtoint (ptr addrspace(1) @g to i64)
; CHECK: store i64 0
define spir_kernel void @f(ptr addrspace(1) %p, i32 %n) {
  %number = ptrtoint ptr addrspace(1) %p to i128
  %same = inttoptr i128 %number to ptr addrspace(1)
  %index = sext i32 %n to i128
  %q = getelementptr i32, ptr addrspace(1) %same, i128 %index
  store i128 ptrtoint (ptr addrspace(1) @g to i128), ptr addrspace(1) %q
  ret void
}
