; A slot from an always-inline wrapper belongs to the caller, with no lifetime marker to end it early.
; RUN: %opt -S -passes='default<O0>' %s | FileCheck %s --implicit-check-not=@wrapper
target triple = "nvptx64-nvidia-cuda"

declare ptr @scratch.alloca(i64, i64)
declare void @use(ptr, ptr)

; As clang emits it at -O0: the size passes through a variable.
define internal ptr @wrapper(i64 %bytes) alwaysinline {
  %variable = alloca i64
  store i64 %bytes, ptr %variable
  %size = load i64, ptr %variable
  %slot = call ptr @scratch.alloca(i64 %size, i64 8)
  ret ptr %slot
}

; CHECK-LABEL: @caller(
; CHECK-NEXT: [[A:%.*]] = alloca [8 x i8], align 8
; CHECK-NEXT: [[B:%.*]] = alloca [24 x i8], align 8
; CHECK-NOT: lifetime{{.*}}%slot
; CHECK: call void @use(ptr [[A]], ptr [[B]])
define void @caller() {
  %a = call ptr @wrapper(i64 8)
  %b = call ptr @wrapper(i64 24)
  call void @use(ptr %a, ptr %b)
  ret void
}
