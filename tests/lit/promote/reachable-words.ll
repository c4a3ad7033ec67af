; Selects choose only among the words that an index can reach: here two of 64.
; RUN: %opt -S -passes='scratch<target=sm_90;home=registers;max-block-size=128>' %s | FileCheck %s --implicit-check-not=alloca
; CHECK: select
; CHECK-NOT: select
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @kernel(ptr addrspace(1) %data, i32 %i) {
  %records = alloca [16 x [4 x i32]], align 4
  call void @llvm.memcpy(ptr align 4 %records, ptr addrspace(1) align 4 %data, i64 256, i1 false)
  store i32 0, ptr addrspace(1) %data
  %which = and i32 %i, 1
  %at = getelementptr inbounds [16 x [4 x i32]], ptr %records, i32 0, i32 %which, i32 2
  %field = load i32, ptr %at
  store volatile i32 %field, ptr addrspace(1) %data
  ret void
}
