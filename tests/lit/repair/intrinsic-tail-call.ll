; A call that was marked `tail` before the slot existed may touch it.
; RUN: %opt -S -passes=scratch-lower-alloca %s | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

declare ptr @scratch.alloca(i64, i64)
declare void @fill(ptr)

; CHECK: {{^}}  call void @fill(ptr %slot)
define void @optimised() {
  %slot = tail call ptr @scratch.alloca(i64 4, i64 4)
  tail call void @fill(ptr %slot)
  ret void
}
