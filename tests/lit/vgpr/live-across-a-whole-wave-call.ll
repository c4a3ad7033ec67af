; This intrinsic is a call.
; RUN: %if llvm-22 %{ %opt -S -disable-verify -passes='scratch<target=%S/Inputs/vgpr.toml;home=registers>' %s | FileCheck %s %}
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: @across_whole_wave(
; CHECK-NOT: alloca
define amdgpu_kernel void @across_whole_wave(ptr addrspace(1) %out, i32 %i, ptr %callee) {
  %bytes = alloca [16 x i8], align 4, addrspace(5)
  call void @llvm.lifetime.start(i64 -1, ptr addrspace(5) %bytes)
  %at = getelementptr inbounds i8, ptr addrspace(5) %bytes, i32 %i
  store i8 7, ptr addrspace(5) %at
  call void (ptr, ...) @llvm.amdgcn.call.whole.wave(ptr @whole_wave)
  %word = load i32, ptr addrspace(5) %bytes
  store i32 %word, ptr addrspace(1) %out
  call void @llvm.lifetime.end(i64 -1, ptr addrspace(5) %bytes)
  ret void
}

declare amdgpu_gfx_whole_wave void @whole_wave(i1)
