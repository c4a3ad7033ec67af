; A moved alloca keeps its name, size, alignment and lifetime markers. Other users get a cast.
; RUN: %opt -disable-verify -S -passes=scratch-alloca-addrspace %s | FileCheck %s --implicit-check-not=.p0
target triple = "amdgcn-amd-amdhsa"

declare void @use(ptr)

; CHECK: %a = alloca [4 x i32], align 32, addrspace(5)
; CHECK-NEXT: %a.cast = addrspacecast ptr addrspace(5) %a to ptr
; CHECK-NEXT: call void @llvm.lifetime.start.p5({{(i64 -1, )?}}ptr addrspace(5) %a)
; CHECK-NEXT: call void @use(ptr %a.cast)
; CHECK-NEXT: call void @llvm.lifetime.end.p5({{(i64 -1, )?}}ptr addrspace(5) %a)
define void @f() {
  %a = alloca [4 x i32], align 32
  call void @llvm.lifetime.start.p0(i64 -1, ptr %a)
  call void @use(ptr %a)
  call void @llvm.lifetime.end.p0(i64 -1, ptr %a)
  ret void
}
