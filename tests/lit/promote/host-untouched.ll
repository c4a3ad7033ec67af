; The host side of a CUDA or HIP compilation sees the same options, and is left as it is.
; RUN: env SCRATCH_OPTIONS='target=sm_90;policy=eliminate;deny' %opt -S -passes=scratch %s -o %t.plugin
; RUN: opt -S %s | diff - %t.plugin
target triple = "x86_64-unknown-linux-gnu"

define i32 @pick(i32 %i, <4 x i32> %values) {
  %array = alloca [4 x i32], align 16
  store <4 x i32> %values, ptr %array
  %at = getelementptr inbounds i32, ptr %array, i32 %i
  %value = load i32, ptr %at
  ret i32 %value
}
