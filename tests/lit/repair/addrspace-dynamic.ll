; An alloca of run-time size moves where it stands, and the stack pointer's intrinsics move with it.
; RUN: %opt -disable-verify -S -passes='scratch-alloca-addrspace,verify' %s | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

declare void @use(ptr)

; CHECK: later:
; CHECK-NEXT: %top = call ptr addrspace(5) @llvm.stacksave.p5()
; CHECK: %a = alloca i32, i32 %n, align 4, addrspace(5)
; CHECK: call void @llvm.stackrestore.p5(ptr addrspace(5) %top)
define void @f(i32 %n) {
  br label %later
later:
  %top = call ptr @llvm.stacksave.p0()
  %a = alloca i32, i32 %n
  call void @use(ptr %a)
  call void @llvm.stackrestore.p0(ptr %top)
  ret void
}
