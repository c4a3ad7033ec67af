; The shared budget holds for all runs together, as before and at a link.
; RUN: %opt -S %s -passes='scratch<home=shared;shared-budget=16384>,scratch<home=shared;shared-budget=20000>' \
; RUN:   | FileCheck %s
; RUN: %opt -S %s -passes='scratch<home=shared;shared-budget=16384>,scratch<home=shared;shared-budget=32768>' \
; RUN:   | FileCheck %s --check-prefix=BOTH
; CHECK: @scratch_shared = {{.*}} [4096 x i32]
; CHECK-NOT: addrspace(3) global
; BOTH-COUNT-2: addrspace(3) global [4096 x i32]
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %i, i32 %j) "amdgpu-flat-work-group-size"="1,32" {
  %a = alloca [128 x i32], addrspace(5)
  %b = alloca [128 x i32], addrspace(5)
  %ai = getelementptr i32, ptr addrspace(5) %a, i32 %i
  %aj = getelementptr i32, ptr addrspace(5) %a, i32 %j
  %bi = getelementptr i32, ptr addrspace(5) %b, i32 %i
  %bj = getelementptr i32, ptr addrspace(5) %b, i32 %j
  store i32 %j, ptr addrspace(5) %ai
  %x = load i32, ptr addrspace(5) %aj
  store i32 %x, ptr addrspace(5) %bi
  %y = load i32, ptr addrspace(5) %bj
  store i32 %y, ptr addrspace(1) %out
  ret void
}
