; A kernel that is also called is not replaced, and gets no shared memory: the launch is its caller's.
; RUN: %opt -S -passes=scratch -pass-remarks-missed=scratch %s 2>&1 | FileCheck %s
; RUN: %opt -disable-output -passes='scratch<policy=eliminate>,verify' %s
; CHECK: `copy` (128 B) stays in memory: the kernel is also called
; CHECK: define ptx_kernel void @inner([32 x i32] %table
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @inner([32 x i32] %table, ptr %out, i32 %i) noinline {
  %copy = alloca [32 x i32]
  store [32 x i32] %table, ptr %copy
  %p = getelementptr i32, ptr %copy, i32 %i
  %v = load i32, ptr %p
  store i32 %v, ptr %out
  ret void
}
define void @between(ptr %out, i32 %i) noinline {
  %t = load [32 x i32], ptr %out
  call ptx_kernel void @inner([32 x i32] %t, ptr %out, i32 %i)
  ret void
}
define ptx_kernel void @outer(ptr %out, i32 %i) {
  %a = alloca [32 x i32]
  %p = getelementptr i32, ptr %a, i32 %i
  store i32 %i, ptr %p
  call void @between(ptr %out, i32 %i)
  %j = load i32, ptr %out
  %q = getelementptr i32, ptr %a, i32 %j
  %v = load i32, ptr %q
  store i32 %v, ptr %out
  ret void
}
