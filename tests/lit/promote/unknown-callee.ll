; Code that cannot be seen may need the pointer to be private.
; RUN: %opt -S -passes='scratch<policy=eliminate;max-block-size=32>' -pass-remarks-missed=scratch %s 2>&1 | FileCheck %s
; CHECK: `buffer` (16 B) stays in memory: its address is passed to `call @elsewhere`
; CHECK: %buffer = alloca
target triple = "nvptx64-nvidia-cuda"

declare void @elsewhere(ptr)

define ptx_kernel void @kernel() {
  %buffer = alloca [4 x i32]
  call void @elsewhere(ptr %buffer)
  ret void
}
