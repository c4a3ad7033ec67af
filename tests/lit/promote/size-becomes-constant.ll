; Placement can show that a run-time size is constant. That alloca is hoisted at once, and not by a second run.
; RUN: %opt -S -passes='scratch<target=sm_90;policy=eliminate>' %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: %opt -S -passes='scratch<target=sm_90;policy=eliminate>' %t.ll | FileCheck %s

; CHECK: alloca [8 x i32]
; CHECK: br i1

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @kernel(ptr addrspace(1) %data, i1 %go, i32 %i) "nvvm.maxntid"="64" {
entry:
  %count = alloca i32
  store i32 8, ptr %count
  br i1 %go, label %work, label %done
work:
  %n = load i32, ptr %count
  %a = alloca i32, i32 %n
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %data, i64 32, i1 false)
  %p = getelementptr inbounds i32, ptr %a, i32 %i
  store i32 %i, ptr %p
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %data, ptr %a, i64 32, i1 false)
  br label %done
done:
  ret void
}
