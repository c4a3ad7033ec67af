; SROA promotes a slot whose address comes back as an integer. One that escapes is a flat address.
; RUN: %opt -S -passes='scratch-lower-alloca,function(sroa)' %s | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

declare i64 @julia.gpu.alloca(i64, i64)

; CHECK-LABEL: @offset(
; CHECK-NEXT: ret i32 %x
define i32 @offset(i32 %x) {
  %base = call i64 @julia.gpu.alloca(i64 16, i64 4)
  %end = add i64 16, %base
  %last = sub i64 %end, 4
  %p = inttoptr i64 %last to ptr
  store i32 %x, ptr %p
  %same = add i64 %base, 12
  %q = inttoptr i64 %same to ptr
  %v = load i32, ptr %q
  ret i32 %v
}

; CHECK-LABEL: @escapes(
; CHECK: [[FLAT:%.*]] = addrspacecast ptr addrspace(5) %base to ptr
; CHECK-NEXT: ptrtoint ptr [[FLAT]] to i64
define void @escapes(ptr %out) {
  %base = call i64 @julia.gpu.alloca(i64 16, i64 4)
  store i64 %base, ptr %out
  ret void
}
