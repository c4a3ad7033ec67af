; Accesses to the copy leave the global address space, also where a variable holds the pointer.
; RUN: %opt -S -passes=scratch-byval %s | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

; CHECK: define internal void @callee(ptr byval(i32) align 4 %copy)
; CHECK-NEXT: store i32 1, ptr %copy
define internal void @callee(ptr addrspace(1) byval(i32) align 4 %copy) {
  %variable = alloca ptr addrspace(1)
  store ptr addrspace(1) %copy, ptr %variable
  %p = load ptr addrspace(1), ptr %variable
  store i32 1, ptr addrspace(1) %p
  ret void
}
