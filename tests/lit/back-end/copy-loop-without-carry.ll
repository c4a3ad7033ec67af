; The loop for a run-time length ends on an inequality. llc may turn a test for equality into OpIAddCarry, which PoCL
; cannot link.
; RUN: %opt -passes='scratch<target=spirv64;policy=eliminate>' %s | llc -stop-after=codegenprepare | FileCheck %s

; CHECK: %iv.check{{.*}} = icmp {{(samesign )?}}u{{[lg][te]}}

target triple = "spirv64-unknown-unknown"

define spir_kernel void @kernel(ptr addrspace(1) %data, i32 %n) {
  %a = alloca [6 x i32], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr align 4 %a, ptr addrspace(1) align 4 %data, i64 24, i1 false)
  %length = and i32 %n, 12
  call void @llvm.memset.p0.i32(ptr align 4 %a, i8 1, i32 %length, i1 false)
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) align 4 %data, ptr align 4 %a, i64 24, i1 false)
  ret void
}
