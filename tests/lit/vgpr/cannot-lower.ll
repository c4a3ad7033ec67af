; RUN: not %opt -S -disable-verify -passes=scratch-lower-vgpr %s 2>&1 | FileCheck %s
; CHECK: `held` (16 B) cannot have registers: its address escapes through `store`
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel(ptr addrspace(1) %out) {
  %held = alloca [4 x i32], addrspace(13)
  store ptr addrspace(13) %held, ptr addrspace(1) %out
  ret void
}
