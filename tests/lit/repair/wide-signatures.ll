; Parameters, results and the types in attributes become words, with the alignment that the old type implied.
; RUN: %opt -S -passes=scratch-i128 < %s | FileCheck %s --implicit-check-not='{{i(96|128)}}'
target triple = "spirv64-unknown-unknown"

; CHECK: define spir_func <2 x i64> @exchange(ptr byval(<2 x i64>) align 8 %slot, <2 x i64> noundef %new)
define spir_func zeroext i128 @exchange(ptr byval(i128) %slot, i128 noundef zeroext %new) {
  ret i128 %new
}
