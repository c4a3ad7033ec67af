; An alloca in the VGPR address space is not this pass's to move.
; RUN: %opt -disable-verify -S -passes=scratch-alloca-addrspace %s | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; CHECK: alloca i32, align 4, addrspace(13)
define void @f() {
  %a = alloca i32, addrspace(13)
  store i32 1, ptr addrspace(13) %a
  ret void
}
