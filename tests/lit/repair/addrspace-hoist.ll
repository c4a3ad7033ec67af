; An alloca leaves a loop only if no two of its objects can be in use at once.
; RUN: %opt -S -passes=scratch-alloca-addrspace %s | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

declare void @keep(ptr)
declare i1 @again()

; CHECK-LABEL: entry:
; CHECK-NEXT: %once = alloca
; CHECK-NEXT: %unshared = alloca
; CHECK-NEXT: %ended = alloca
; CHECK-NEXT: %restored = alloca
; CHECK-LABEL: loop:
; CHECK: %kept = alloca
; CHECK: %carried = alloca
; CHECK: %sometimes = alloca
define void @f() {
entry:
  br label %before
before:
  %once = alloca i32, i32 4
  call void @keep(ptr %once)
  br label %loop
loop:
  %earlier = phi ptr [ null, %before ], [ %carried, %latch ]
  %unshared = alloca i32
  store volatile i32 1, ptr %unshared
  %kept = alloca i32
  call void @keep(ptr %kept)
  %carried = alloca i32
  %ended = alloca i32
  call void @llvm.lifetime.start.p0(i64 -1, ptr %ended)
  call void @keep(ptr %ended)
  %sometimes = alloca i32
  call void @llvm.lifetime.start.p0(i64 -1, ptr %sometimes)
  call void @keep(ptr %sometimes)
  %top = call ptr @llvm.stacksave.p0()
  %restored = alloca i32
  call void @keep(ptr %restored)
  %skip = call i1 @again()
  br i1 %skip, label %latch, label %end
end:
  call void @llvm.lifetime.end.p0(i64 -1, ptr %sometimes)
  br label %latch
latch:
  call void @llvm.stackrestore.p0(ptr %top)
  call void @llvm.lifetime.end.p0(i64 -1, ptr %ended)
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
