; Invariant markers go, and with them every claim that rested on one.
; RUN: %opt -S -passes=scratch-guard-promotion < %s | FileCheck %s --implicit-check-not='{{call }}' --implicit-check-not='!invariant'
target triple = "amdgcn-amd-amdhsa"

; CHECK: load i32, ptr addrspace(5) %p
define i32 @f(i32 %i) {
  %a = alloca [4 x i32], addrspace(5)
  %p = getelementptr i32, ptr addrspace(5) %a, i32 %i
  store i32 1, ptr addrspace(5) %p, !invariant.group !{}
  %span = call ptr @llvm.invariant.start.p5(i64 4, ptr addrspace(5) %p)
  %stripped = call ptr addrspace(5) @llvm.strip.invariant.group.p5(ptr addrspace(5) %p)
  %laundered = call ptr addrspace(5) @llvm.launder.invariant.group.p5(ptr addrspace(5) %stripped)
  %v = load i32, ptr addrspace(5) %laundered, !invariant.group !{}
  call void @llvm.invariant.end.p5(ptr %span, i64 4, ptr addrspace(5) %p)
  ret i32 %v
}
