; On a CPU the intrinsic is lowered, and nothing else is repaired.
; RUN: %opt -S -passes=scratch %s | FileCheck %s
target triple = "x86_64-unknown-linux-gnu"

declare ptr @scratch.alloca(i64, i64)
declare void @use(ptr, ptr)

; CHECK: %slot = alloca [4 x i8], align 4
; CHECK: later:
; CHECK-NEXT: %wide = alloca i128
define void @host() {
  br label %later
later:
  %wide = alloca i128
  %slot = call ptr @scratch.alloca(i64 4, i64 4)
  call void @use(ptr %wide, ptr %slot)
  ret void
}
