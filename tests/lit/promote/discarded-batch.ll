; The object fits nowhere, so the candidate with a batched loop is thrown away, and must leave the global as it was.
; RUN: %opt -S -passes='scratch<target=sm_90>' %s | FileCheck %s

; CHECK: @tile = {{.*}} align 1{{$}}
; CHECK-COUNT-2: load i32
; CHECK-NOT: load

target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [33 x i8] undef, align 1

define ptx_kernel void @kernel(ptr %in, ptr %out, i32 %count, i32 %index) {
entry:
  %a = alloca [8192 x i32], align 4
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i32, ptr %in, i32 %i
  %word = load i32, ptr %from
  %to = getelementptr inbounds i32, ptr %a, i32 %i
  store i32 %word, ptr %to
  %next = add nuw nsw i32 %i, 1
  %more = icmp slt i32 %next, %count
  br i1 %more, label %loop, label %done
done:
  %place = getelementptr inbounds i32, ptr %a, i32 %index
  %picked = load i32, ptr %place
  store i32 %picked, ptr %out
  store <8 x i32> zeroinitializer, ptr addrspace(3) @tile, align 1
  ret void
}
