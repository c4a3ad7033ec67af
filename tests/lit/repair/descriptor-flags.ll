; A descriptor's flag turns its repair off.
; RUN: split-file %s %t
; RUN: %opt -S -passes='scratch-repair<target=%t/off.toml>' %t/input.ll | FileCheck %s
; CHECK: define internal void @f(ptr addrspace(4) byval(i32) %copy)
; CHECK-NEXT: alloca i128, align 8, addrspace(4)
; CHECK-NEXT: call ptr @scratch.alloca(

;--- off.toml
format = 1
extends = "spirv64"
name = "off"

[passes]
lower-alloca = false
alloca-addrspace = false
byval = false
i128 = false

;--- input.ll
target triple = "spirv64-unknown-unknown"
declare ptr @scratch.alloca(i64, i64)
define internal void @f(ptr addrspace(4) byval(i32) %copy) {
  %wide = alloca i128, addrspace(4)
  %slot = call ptr @scratch.alloca(i64 4, i64 4)
  ret void
}
