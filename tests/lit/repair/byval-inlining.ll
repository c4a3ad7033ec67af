; The ordinary inliner refuses the call before the repair, and takes it afterwards.
; RUN: opt -S -passes=inline %s | FileCheck %s --check-prefix=STOCK
; RUN: %opt -S -passes='scratch-byval,cgscc(inline)' %s | FileCheck %s --implicit-check-not=@callee
target triple = "spirv64-unknown-unknown"

define internal spir_func void @callee(ptr addrspace(4) byval(i32) align 4 %copy) {
  store volatile i32 1, ptr addrspace(4) %copy
  ret void
}

; STOCK: call spir_func void @callee(
; CHECK: store volatile i32 1
define spir_kernel void @caller(ptr addrspace(1) %in) {
  %generic = addrspacecast ptr addrspace(1) %in to ptr addrspace(4)
  call spir_func void @callee(ptr addrspace(4) byval(i32) align 4 %generic)
  ret void
}
