; Under a layout that aligns wide integers to 16 bytes, fields keep those offsets; as bytes, if no type has them.
; RUN: %opt -S -passes=scratch-i128 -data-layout=e-i64:64-i128:128 < %s | FileCheck %s --check-prefixes=CHECK,PAIRS
; RUN: %opt -S -passes=scratch-i128 -data-layout=e-i64:64-i128:128-v128:64 < %s | FileCheck %s --check-prefixes=CHECK,BYTES
target triple = "spirv64-unknown-unknown"

; PAIRS: @g = addrspace(1) global { i8, <2 x i64> } { i8 1, <2 x i64> <i64 2, i64 0> }, align 16
; BYTES: @g = addrspace(1) global [32 x i8] c"\01\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\02\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00", align 16
@g = addrspace(1) global { i8, i128 } { i8 1, i128 2 }

; CHECK: load i8, ptr addrspace(1) getelementptr {{.*}}(i8, ptr addrspace(1) @g, i64 16)
define spir_func i8 @f() {
  %v = load i8, ptr addrspace(1) getelementptr ({ i8, i128 }, ptr addrspace(1) @g, i32 0, i32 1)
  ret i8 %v
}
