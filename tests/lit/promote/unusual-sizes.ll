; Huge, empty, scalable and run-time-sized objects are left alone, each with its reason.
; RUN: %opt -S -passes='scratch-promote<policy=eliminate;max-block-size=32>' -pass-remarks-missed=scratch %s 2>&1 | FileCheck %s
; CHECK: `huge` (1099511627776 B) stays in memory: it takes more than 65536 B
; CHECK: `empty` (0 B) stays in memory: it has no bytes
; CHECK: `scalable` (? B) stays in memory: its size is a multiple of the vector length
; CHECK: `sized` (? B) stays in memory: it is allocated at run time
; CHECK-COUNT-4: = alloca
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @kernel(i32 %count) {
  %huge = alloca [1099511627776 x i8]
  %empty = alloca [0 x i32]
  %scalable = alloca <vscale x 4 x i32>
  %sized = alloca i32, i32 %count
  store i8 1, ptr %huge
  store <vscale x 4 x i32> zeroinitializer, ptr %scalable
  store i32 1, ptr %sized
  ret void
}
