; In a pipeline, what the optimiser removes is no error, and what it makes is split.
; RUN: opt -S -O3 < %s | FileCheck %s --check-prefix=STOCK
; RUN: %opt -S -O3 < %s | FileCheck %s --implicit-check-not='{{i(65|128)}}'
target triple = "spirv64-unknown-unknown"

define internal spir_func void @unused(ptr addrspace(1) %p) {
  store atomic i128 0, ptr addrspace(1) %p monotonic, align 16
  ret void
}

; The sum has a closed form, which needs one more bit than its type.
; STOCK: mul i65
; CHECK: @triangle(
define spir_kernel void @triangle(ptr addrspace(1) %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %more, %loop ]
  %more = add i64 %sum, %i
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  store i64 %more, ptr addrspace(1) %out
  ret void
}
