; The object and the access that stock promotion cannot take meet only once the helper is inlined.
; RUN: %scratch compile --target gfx942 --policy off %s --emit ll -o %t.ll
; RUN: llc -mcpu=gfx942 %t.ll -o - | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

define internal void @put(ptr %to, <2 x ptr> %v) {
  store <2 x ptr> %v, ptr %to, align 16
  ret void
}

; CHECK: ScratchSize: 0
define amdgpu_kernel void @kernel(ptr addrspace(1) %out, <2 x ptr> %v, i32 %i, i32 %j) {
  %a = alloca [8 x ptr addrspace(3)], align 16, addrspace(5)
  %p = getelementptr ptr addrspace(3), ptr addrspace(5) %a, i32 %i
  %flat = addrspacecast ptr addrspace(5) %p to ptr
  call void @put(ptr %flat, <2 x ptr> %v)
  %q = getelementptr ptr addrspace(3), ptr addrspace(5) %a, i32 %j
  %r = load ptr addrspace(3), ptr addrspace(5) %q
  store ptr addrspace(3) %r, ptr addrspace(1) %out
  ret void
}
