; A private address that must stay a global pointer is reported.
; RUN: %opt -S -passes=scratch-alloca-addrspace %s -o %t.ll 2>&1 | FileCheck %s
; RUN: FileCheck %s --check-prefix=IR < %t.ll
target triple = "nvptx64-nvidia-cuda"

declare void @external(ptr addrspace(1))

; CHECK: warning: {{.*}}this call takes a private address in address space 1
; IR: store i32 1, ptr %a
; IR-NEXT: addrspacecast ptr %a to ptr addrspace(1)
define void @f() {
  %a = alloca i32, addrspace(1)
  store i32 1, ptr addrspace(1) %a
  call void @external(ptr addrspace(1) %a)
  ret void
}
