; Emitted by Julia 1.12.1 from kernel.jl.
; ModuleID = 'numbers'
source_filename = "numbers"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:10:11:12:13"
target triple = "x86_64-unknown-linux-gnu"

@"+Core.Tuple#408" = private unnamed_addr constant ptr @"+Core.Tuple#408.jit"

@"+Core.Tuple#408.jit" = private alias ptr, inttoptr (i64 140330931209312 to ptr)

; Function Attrs: noinline
define void @numbers(ptr noalias nocapture noundef nonnull sret([2 x i128]) align 16 dereferenceable(32) %sret_return, i32 zeroext %"a::UInt32", i32 zeroext %"b::UInt32") #0 {
top:
  %"new::Tuple" = alloca [2 x i128], align 16
  %0 = zext i32 %"a::UInt32" to i128
  %1 = shl i128 %0, 70
  %2 = select i1 false, i128 0, i128 %1
  %3 = zext i32 %"b::UInt32" to i128
  %4 = or i128 %2, %3
  %5 = zext i32 %"b::UInt32" to i128
  %6 = shl i128 %5, 50
  %7 = select i1 false, i128 0, i128 %6
  %8 = zext i32 %"a::UInt32" to i128
  %9 = mul i128 %7, %8
  %10 = getelementptr inbounds i8, ptr %"new::Tuple", i32 0
  store i128 %4, ptr %10, align 16
  %11 = getelementptr inbounds i8, ptr %"new::Tuple", i32 16
  store i128 %9, ptr %11, align 16
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %sret_return, ptr align 16 %"new::Tuple", i64 32, i1 false)
  ret void
}

; Function Attrs: noinline optnone
define nonnull ptr @jfptr_numbers_407(ptr %"function::Core.Function", ptr noalias nocapture noundef readonly %"args::Any[]", i32 %"nargs::UInt32") #1 {
top:
  %sret_box = alloca [2 x i128], align 16
  %pgcstack = call ptr @julia.get_pgcstack()
  %0 = getelementptr inbounds i8, ptr %"args::Any[]", i32 0
  %1 = load ptr, ptr %0, align 8
  %2 = getelementptr inbounds i8, ptr %"args::Any[]", i32 8
  %3 = load ptr, ptr %2, align 8
  %.unbox = load i32, ptr %1, align 4
  %.unbox1 = load i32, ptr %3, align 4
  call void @numbers(ptr noalias nocapture noundef sret([2 x i128]) %sret_box, i32 zeroext %.unbox, i32 zeroext %.unbox1)
  %"+Core.Tuple#408" = load ptr, ptr @"+Core.Tuple#408", align 8
  %Tuple = ptrtoint ptr %"+Core.Tuple#408" to i64
  %4 = inttoptr i64 %Tuple to ptr
  %current_task = getelementptr inbounds i8, ptr %pgcstack, i32 -152
  %"box::Tuple" = call noalias nonnull align 16 dereferenceable(32) ptr @julia.gc_alloc_obj(ptr %current_task, i64 32, ptr %4) #4
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %"box::Tuple", ptr align 16 %sret_box, i64 32, i1 false)
  ret ptr %"box::Tuple"
}

declare ptr @julia.get_pgcstack()

; Function Attrs: nounwind willreturn allockind("alloc") allocsize(1) memory(argmem: read, inaccessiblemem: readwrite)
declare noalias nonnull ptr @julia.gc_alloc_obj(ptr, i64, ptr) #2

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: readwrite)
declare void @llvm.memcpy.p0.p0.i64(ptr noalias nocapture writeonly, ptr noalias nocapture readonly, i64, i1 immarg) #3

attributes #0 = { noinline "frame-pointer"="all" "probe-stack"="inline-asm" }
attributes #1 = { noinline optnone "frame-pointer"="all" "probe-stack"="inline-asm" }
attributes #2 = { nounwind willreturn allockind("alloc") allocsize(1) memory(argmem: read, inaccessiblemem: readwrite) }
attributes #3 = { nocallback nofree nounwind willreturn memory(argmem: readwrite) }
attributes #4 = { nounwind willreturn allockind("alloc,uninitialized") allocsize(1) memory(argmem: read, inaccessiblemem: readwrite) }

!llvm.module.flags = !{!0, !1}

!0 = !{i32 2, !"Dwarf Version", i32 4}
!1 = !{i32 2, !"Debug Info Version", i32 3}
