; Allocas keep their size and alignment. In a struct a vector would move the field, so words stand there.
; RUN: %opt -S -passes=scratch-i128 < %s | FileCheck %s --implicit-check-not='{{i(96|128)}}'
target triple = "spirv64-unknown-unknown"

; CHECK: %one = alloca <2 x i64>, align 8
; CHECK-NEXT: %array = alloca [3 x <2 x i64>], align 16
; CHECK-NEXT: %nested = alloca [2 x [3 x <2 x i64>]], align 32
; CHECK-NEXT: %odd = alloca <2 x i64>, align 4
; CHECK-NEXT: %record = alloca { i32, [2 x i64], i8 }, align 16
; CHECK-NEXT: getelementptr inbounds i8, ptr %record, i64 24
define spir_func void @f() {
  %one = alloca i128, align 8
  %array = alloca [3 x i128], align 16
  %nested = alloca [2 x [3 x i128]], align 32
  %odd = alloca i96, align 4
  %record = alloca { i32, i128, i8 }, align 16
  %last = getelementptr inbounds { i32, i128, i8 }, ptr %record, i32 0, i32 2
  store i8 1, ptr %last
  ret void
}
