; SPIR-V runtimes build vectors of 2, 4, 8 and 16 only, so twelve words are padded.
; RUN: %opt -S -passes='scratch<policy=eliminate>' %s | FileCheck %s --implicit-check-not=alloca --implicit-check-not='<12 x'
; CHECK: insertelement <16 x i32>
target triple = "spirv64-unknown-unknown"

define spir_kernel void @kernel(ptr addrspace(1) %out, i32 %i, i32 %j, i32 %x) {
  %words = alloca [12 x i32]
  store [12 x i32] zeroinitializer, ptr %words
  %to = getelementptr inbounds i32, ptr %words, i32 %i
  store i32 %x, ptr %to
  %from = getelementptr inbounds i32, ptr %words, i32 %j
  %word = load i32, ptr %from
  store i32 %word, ptr addrspace(1) %out
  ret void
}
