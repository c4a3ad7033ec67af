; The selects that a loop counter drives must not become OpIAddCarry, which PoCL cannot link.
; Asking for shared memory, which SPIR-V lacks, keeps the loop from being unrolled.
; RUN: %opt -passes='scratch<target=spirv64;policy=eliminate;home=shared>' %s \
; RUN:   | llc | FileCheck %s --implicit-check-not=OpIAddCarry

; CHECK: OpSelect

target triple = "spirv64-unknown-unknown"

define spir_kernel void @kernel(ptr addrspace(1) %data) {
entry:
  %a = alloca [3 x i32], align 4
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v = load volatile i32, ptr addrspace(1) %data
  %p = getelementptr inbounds i32, ptr %a, i32 %i
  store i32 %v, ptr %p
  %next = add nuw nsw i32 %i, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %done
done:
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) align 4 %data, ptr align 4 %a, i64 12, i1 false)
  ret void
}
