; A helper that is handed the copy as a global pointer gets a generic twin, which calls itself.
; RUN: %opt -S -passes=scratch-byval %s | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

; CHECK: define internal void @callee(ptr byval([4 x i32]) align 4 %copy)
; CHECK-NEXT: call void @walk.generic(ptr %copy)
define internal void @callee(ptr addrspace(1) byval([4 x i32]) align 4 %copy) {
  call void @walk(ptr addrspace(1) %copy)
  ret void
}

; CHECK: define void @walk(ptr addrspace(1) %p)
; CHECK: define internal void @walk.generic(ptr %p)
; CHECK-NOT: addrspace
; CHECK: call void @walk.generic(ptr %next)
define void @walk(ptr addrspace(1) %p) {
  %more = load i1, ptr addrspace(1) %p
  br i1 %more, label %on, label %exit
on:
  %next = getelementptr i32, ptr addrspace(1) %p, i32 1
  call void @walk(ptr addrspace(1) %next)
  br label %exit
exit:
  ret void
}
