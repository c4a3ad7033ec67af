; Arrays filled with the same constants become one table.
; RUN: %opt -S -passes='scratch<target=sm_90>' %s | FileCheck %s --implicit-check-not=alloca --implicit-check-not=maxnreg
; CHECK: @scratch_table = private unnamed_addr addrspace(1) constant [8 x i32] [i32 3, i32 1, i32 4, i32 1, i32 5, i32 9, i32 2, i32 6]
; CHECK-NOT: constant [
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @first(ptr addrspace(1) %out, i32 %i) {
  %digits = alloca [8 x i32]
  store [8 x i32] [i32 3, i32 1, i32 4, i32 1, i32 5, i32 9, i32 2, i32 6], ptr %digits
  %at = getelementptr inbounds i32, ptr %digits, i32 %i
  %digit = load i32, ptr %at
  store i32 %digit, ptr addrspace(1) %out
  ret void
}

define ptx_kernel void @second(ptr addrspace(1) %out, i32 %i) {
  %digits = alloca [8 x i32]
  store [8 x i32] [i32 3, i32 1, i32 4, i32 1, i32 5, i32 9, i32 2, i32 6], ptr %digits
  %at = getelementptr inbounds i32, ptr %digits, i32 %i
  %digit = load i32, ptr %at
  store i32 %digit, ptr addrspace(1) %out
  ret void
}
