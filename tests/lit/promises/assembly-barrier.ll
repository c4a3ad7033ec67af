; rustc does not mark assembly convergent. It may still hold a barrier, so a block's threads all run one copy.
; RUN: sed 's/WAIT/asm sideeffect "bar.sync 0;", ""/' %s | %opt -S -passes='scratch<home=shared>' | FileCheck %s
; RUN: sed 's/WAIT/@wait/' %s | %opt -S -passes='scratch<home=shared>' | FileCheck %s
; CHECK-LABEL: @kernel
; CHECK-NOT: sreg.tid
; CHECK: br i1 {{.*}}, label %scratch.placed, label %scratch.original
target triple = "nvptx64-nvidia-cuda"

define internal void @wait() noinline {
  call void asm sideeffect "bar.sync 0;", ""()
  ret void
}

define ptx_kernel void @kernel(ptr %data, i32 %i, i32 %j) "nvvm.maxnreg"="64" {
  %array = alloca [32 x i32]
  %written = getelementptr i32, ptr %array, i32 %i
  store i32 %j, ptr %written
  call void WAIT()
  %read = getelementptr i32, ptr %array, i32 %j
  %word = load i32, ptr %read
  store i32 %word, ptr %data
  ret void
}
