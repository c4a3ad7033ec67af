; A kernel whose entry block cannot be split gets no second copy for larger blocks.
; RUN: %opt -S -passes='scratch<home=shared>' %s | FileCheck %s
; CHECK-NOT: scratch.original
; CHECK: @llvm.experimental.convergence.entry
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @kernel(ptr %out, i32 %i, i32 %j) convergent {
  %words = alloca [32 x i32]
  %token = call token @llvm.experimental.convergence.entry()
  %to = getelementptr i32, ptr %words, i32 %i
  store i32 %j, ptr %to
  call void @llvm.nvvm.bar.warp.sync(i32 -1) [ "convergencectrl"(token %token) ]
  %from = getelementptr i32, ptr %words, i32 %j
  %value = load i32, ptr %from
  store i32 %value, ptr %out
  ret void
}
