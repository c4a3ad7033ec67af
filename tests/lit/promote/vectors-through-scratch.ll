; None of these kernels has an alloca, yet llc gives the first and last a stack, and the second in some surroundings.
; RUN: llc -mcpu=gfx942 %s -o - | FileCheck %s --check-prefix=STOCK
; RUN: %opt -disable-output -passes='scratch<target=gfx942;policy=off>' -pass-remarks-analysis=scratch %s 2>&1 | not grep 'scratch: true'
; RUN: %opt -passes='scratch<target=gfx942;policy=eliminate;max-block-size=256>' %s | llc | FileCheck %s
; STOCK: ScratchSize: {{[1-9]}}
; CHECK-COUNT-3: ScratchSize: 0
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @no_register_class(ptr addrspace(1) %data, i32 %lane, i32 %other) {
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr <18 x i32>, ptr addrspace(1) %data, i32 %thread
  %old = load <18 x i32>, ptr addrspace(1) %mine
  %even = shl nuw nsw i32 %lane, 1
  %once = insertelement <18 x i32> %old, i32 %thread, i32 %even
  %odd = or disjoint i32 %even, 1
  %twice = insertelement <18 x i32> %once, i32 %other, i32 %odd
  store <18 x i32> %twice, ptr addrspace(1) %mine
  ret void
}

define amdgpu_kernel void @bytes(ptr addrspace(1) %data, i32 %lane) {
  %old = load <16 x i8>, ptr addrspace(1) %data
  %new = insertelement <16 x i8> %old, i8 7, i32 %lane
  store <16 x i8> %new, ptr addrspace(1) %data
  ret void
}

define amdgpu_kernel void @three_bits(ptr addrspace(1) %data) {
  %values = load <3 x float>, ptr addrspace(1) %data
  %negative = fcmp olt <3 x float> %values, zeroinitializer
  %bits = bitcast <3 x i1> %negative to i3
  %word = zext i3 %bits to i32
  store i32 %word, ptr addrspace(1) %data
  ret void
}
