; Analysing a written kernel argument copies it in a candidate. With nothing to gain the candidate goes, and leaves no trace.
; RUN: %opt -S -passes='scratch<target=sm_90;home=memory>' %s | FileCheck %s --implicit-check-not=llvm.memcpy

; CHECK: store i32 1, ptr %p

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @kernel(ptr byval([8 x i32]) align 4 %argument, i32 %i) {
  %p = getelementptr inbounds i32, ptr %argument, i32 %i
  store i32 1, ptr %p
  ret void
}
