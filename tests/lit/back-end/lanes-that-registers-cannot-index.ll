; AMDGPU sends run-time lanes through scratch when they are very wide, or are a word or two of bytes.
; RUN: %opt -passes='scratch<target=gfx90a;policy=eliminate>' %s | llc -mcpu=gfx90a | FileCheck %s

; CHECK-COUNT-2: ScratchSize: 0

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @wide(ptr addrspace(1) %data, i32 %i) {
  %vector = load <4 x i128>, ptr addrspace(1) %data
  %lane = extractelement <4 x i128> %vector, i32 %i
  store i128 %lane, ptr addrspace(1) %data
  ret void
}

define amdgpu_kernel void @bytes(ptr addrspace(1) %data, i32 %i, i32 %j, i8 %new) {
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %vector = load <8 x i8>, ptr addrspace(1) %data
  %once = insertelement <8 x i8> %vector, i8 %new, i32 %thread
  %twice = insertelement <8 x i8> %once, i8 7, i32 %i
  %lane = extractelement <8 x i8> %twice, i32 %j
  store i8 %lane, ptr addrspace(1) %data
  ret void
}
