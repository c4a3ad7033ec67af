; Emitted by Julia 1.12.1 from kernel.jl.
; ModuleID = 'rows'
source_filename = "rows"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:10:11:12:13"
target triple = "x86_64-unknown-linux-gnu"

@"+Main.Rows#372" = private unnamed_addr constant ptr @"+Main.Rows#372.jit"

@"+Main.Rows#372.jit" = private alias ptr, inttoptr (i64 140330860261328 to ptr)

; Function Attrs: noinline
define void @rows(ptr noalias nocapture noundef nonnull sret([2 x <4 x i32>]) align 16 dereferenceable(32) %sret_return, i32 zeroext %"x::UInt32") #0 {
top:
  %"new::Rows" = alloca [2 x <4 x i32>], align 16
  %0 = mul i32 %"x::UInt32", 1
  %1 = mul i32 %"x::UInt32", 2
  %2 = mul i32 %"x::UInt32", 3
  %3 = mul i32 %"x::UInt32", 4
  %4 = insertelement <4 x i32> undef, i32 %0, i32 0
  %5 = insertelement <4 x i32> %4, i32 %1, i32 1
  %6 = insertelement <4 x i32> %5, i32 %2, i32 2
  %7 = insertelement <4 x i32> %6, i32 %3, i32 3
  %8 = add i32 %"x::UInt32", 1
  %9 = add i32 %"x::UInt32", 2
  %10 = add i32 %"x::UInt32", 3
  %11 = add i32 %"x::UInt32", 4
  %12 = insertelement <4 x i32> undef, i32 %8, i32 0
  %13 = insertelement <4 x i32> %12, i32 %9, i32 1
  %14 = insertelement <4 x i32> %13, i32 %10, i32 2
  %15 = insertelement <4 x i32> %14, i32 %11, i32 3
  %16 = getelementptr inbounds i8, ptr %"new::Rows", i32 0
  store <4 x i32> %7, ptr %16, align 16
  %17 = getelementptr inbounds i8, ptr %"new::Rows", i32 16
  store <4 x i32> %15, ptr %17, align 16
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %sret_return, ptr align 16 %"new::Rows", i64 32, i1 false)
  ret void
}

; Function Attrs: noinline optnone
define nonnull ptr @jfptr_rows_371(ptr %"function::Core.Function", ptr noalias nocapture noundef readonly %"args::Any[]", i32 %"nargs::UInt32") #1 {
top:
  %sret_box = alloca [2 x i128], align 16
  %pgcstack = call ptr @julia.get_pgcstack()
  %0 = getelementptr inbounds i8, ptr %"args::Any[]", i32 0
  %1 = load ptr, ptr %0, align 8
  %.unbox = load i32, ptr %1, align 4
  call void @rows(ptr noalias nocapture noundef sret([2 x <4 x i32>]) %sret_box, i32 zeroext %.unbox)
  %"+Main.Rows#372" = load ptr, ptr @"+Main.Rows#372", align 8
  %Rows = ptrtoint ptr %"+Main.Rows#372" to i64
  %2 = inttoptr i64 %Rows to ptr
  %current_task = getelementptr inbounds i8, ptr %pgcstack, i32 -152
  %"box::Rows" = call noalias nonnull align 16 dereferenceable(32) ptr @julia.gc_alloc_obj(ptr %current_task, i64 32, ptr %2) #4
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %"box::Rows", ptr align 16 %sret_box, i64 32, i1 false)
  ret ptr %"box::Rows"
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
