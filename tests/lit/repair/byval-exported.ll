; A function that other modules can call keeps its signature, with a warning. This module calls a repaired copy.
; RUN: %opt -S -passes=scratch-byval %s -o %t.ll 2>&1 | FileCheck %s
; RUN: FileCheck %s --check-prefix=IR < %t.ll
target triple = "amdgcn-amd-amdhsa"

; CHECK: warning: {{.*}}the external signature of exported cannot change
; IR: define void @exported(ptr byval(i32) align 4 %copy)
define void @exported(ptr byval(i32) align 4 %copy) {
  store i32 1, ptr %copy
  ret void
}

; IR: call void @exported.byval(ptr addrspace(5) byval(i32) align 4
define void @caller(ptr %p) {
  call void @exported(ptr byval(i32) align 4 %p)
  ret void
}
; IR: define internal void @exported.byval(ptr addrspace(5) byval(i32) align 4 %copy)
