; Calls that may reach a function of another module stay as they are, with a warning.
; RUN: %opt -S -passes=scratch-byval %s -o %t.ll 2>&1 | FileCheck %s
; RUN: FileCheck %s --check-prefix=IR < %t.ll
target triple = "amdgcn-amd-amdhsa"

declare void @external(ptr byval(i32) align 4)

; IR: define internal void @own(ptr byval(i32) align 4 %copy)
define internal void @own(ptr byval(i32) align 4 %copy) {
  ret void
}

; CHECK: warning: {{.*}}the external signature of external cannot change
; CHECK: warning: {{.*}}the external signature of a function that this call may reach cannot change
; IR: call void @external(ptr byval(i32) align 4 %p)
; IR: call void %either(ptr byval(i32) align 4 %p)
define void @caller(ptr %p, i1 %which) {
  call void @external(ptr byval(i32) align 4 %p)
  %either = select i1 %which, ptr @external, ptr @own
  call void %either(ptr byval(i32) align 4 %p)
  ret void
}
