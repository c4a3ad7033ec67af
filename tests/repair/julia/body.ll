; Emitted by Julia 1.12.1 from kernel.jl.
; ModuleID = 'body'
source_filename = "body"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:10:11:12:13"
target triple = "x86_64-unknown-linux-gnu"

@jl_nothing = external constant ptr
@"jl_global#264" = private unnamed_addr constant ptr @"jl_global#264.jit"
@"jl_global#265" = private unnamed_addr constant ptr @"jl_global#265.jit"
@"_j_const#1" = private unnamed_addr constant i32 0, align 4

@"jl_global#264.jit" = private alias ptr, inttoptr (i64 140330864689744 to ptr)
@"jl_global#265.jit" = private alias ptr, inttoptr (i64 140330865137680 to ptr)

define void @body(ptr addrspace(1) %"out::LLVMPtr", ptr addrspace(1) %"in::LLVMPtr") #0 {
top:
  %sret_box = alloca [2 x i128], align 16
  %sret_box18 = alloca [2 x i128], align 16
  %"jl_global#264" = load ptr, ptr @"jl_global#264", align 8
  %"jl_global#265" = load ptr, ptr @"jl_global#265", align 8
  %0 = call ptr @julia_body_262u266()
  br label %L3

L3:                                               ; preds = %L16, %top
  %value_phi = phi i64 [ 1, %top ], [ %value_phi2, %L16 ]
  %value_phi1 = phi i64 [ 1, %top ], [ %value_phi3, %L16 ]
  %pointerset_idx = sub i64 %value_phi, 1
  %pointerset_offset = mul i64 %pointerset_idx, 4
  %pointerset_ptr = getelementptr inbounds i8, ptr %0, i64 %pointerset_offset
  call void @llvm.memcpy.p0.p0.i64(ptr align 1 %pointerset_ptr, ptr align 4 @"_j_const#1", i64 4, i1 false)
  %1 = icmp eq i64 %value_phi1, 8
  %2 = xor i1 %1, true
  br i1 %2, label %L9, label %L8

L8:                                               ; preds = %L3
  br label %L11

L9:                                               ; preds = %L3
  %3 = add i64 %value_phi1, 1
  br label %L11

L11:                                              ; preds = %L9, %L8
  %value_phi2 = phi i64 [ %3, %L9 ], [ undef, %L8 ]
  %value_phi3 = phi i64 [ %3, %L9 ], [ undef, %L8 ]
  %value_phi4 = phi i8 [ 1, %L8 ], [ 0, %L9 ]
  %4 = trunc i8 %value_phi4 to i1
  %5 = xor i1 %4, true
  %6 = xor i1 %5, true
  br i1 %6, label %L17, label %L16

L16:                                              ; preds = %L11
  br label %L3

L17:                                              ; preds = %L11
  br label %L18

L18:                                              ; preds = %L37, %L17
  %value_phi5 = phi i64 [ 0, %L17 ], [ %value_phi8, %L37 ]
  %value_phi6 = phi i64 [ 0, %L17 ], [ %value_phi9, %L37 ]
  %7 = call i32 @julia_body_262u267(ptr addrspace(1) %"in::LLVMPtr", i64 %value_phi5)
  %8 = zext i32 %7 to i64
  %9 = and i64 %8, 7
  %10 = add i64 %9, 1
  %pointerref_idx = sub i64 %10, 1
  %11 = getelementptr inbounds i32, ptr %0, i64 %pointerref_idx
  %pointerref = load i32, ptr %11, align 1
  %12 = add i32 %pointerref, 1
  %pointerset_idx7 = sub i64 %10, 1
  %13 = getelementptr inbounds i32, ptr %0, i64 %pointerset_idx7
  store i32 %12, ptr %13, align 1
  %14 = icmp eq i64 %value_phi6, 15
  %15 = xor i1 %14, true
  br i1 %15, label %L30, label %L29

L29:                                              ; preds = %L18
  br label %L32

L30:                                              ; preds = %L18
  %16 = add i64 %value_phi6, 1
  br label %L32

L32:                                              ; preds = %L30, %L29
  %value_phi8 = phi i64 [ %16, %L30 ], [ undef, %L29 ]
  %value_phi9 = phi i64 [ %16, %L30 ], [ undef, %L29 ]
  %value_phi10 = phi i8 [ 1, %L29 ], [ 0, %L30 ]
  %17 = trunc i8 %value_phi10 to i1
  %18 = xor i1 %17, true
  %19 = xor i1 %18, true
  br i1 %19, label %L38, label %L37

L37:                                              ; preds = %L32
  br label %L18

L38:                                              ; preds = %L32
  br label %L39

L39:                                              ; preds = %L54, %L38
  %value_phi11 = phi i64 [ 1, %L38 ], [ %value_phi15, %L54 ]
  %value_phi12 = phi i64 [ 1, %L38 ], [ %value_phi16, %L54 ]
  %20 = sub i64 %value_phi11, 1
  %pointerref_idx13 = sub i64 %value_phi11, 1
  %21 = getelementptr inbounds i32, ptr %0, i64 %pointerref_idx13
  %pointerref14 = load i32, ptr %21, align 1
  call void @julia_body_262u268(ptr addrspace(1) %"out::LLVMPtr", i64 %20, i32 %pointerref14)
  %22 = icmp eq i64 %value_phi12, 8
  %23 = xor i1 %22, true
  br i1 %23, label %L47, label %L46

L46:                                              ; preds = %L39
  br label %L49

L47:                                              ; preds = %L39
  %24 = add i64 %value_phi12, 1
  br label %L49

L49:                                              ; preds = %L47, %L46
  %value_phi15 = phi i64 [ %24, %L47 ], [ undef, %L46 ]
  %value_phi16 = phi i64 [ %24, %L47 ], [ undef, %L46 ]
  %value_phi17 = phi i8 [ 1, %L46 ], [ 0, %L47 ]
  %25 = trunc i8 %value_phi17 to i1
  %26 = xor i1 %25, true
  %27 = xor i1 %26, true
  br i1 %27, label %L55, label %L54

L54:                                              ; preds = %L49
  br label %L39

L55:                                              ; preds = %L49
  %28 = call i32 @julia_body_262u269(ptr addrspace(1) %"in::LLVMPtr", i64 0)
  call void @rows(ptr noalias nocapture noundef sret([2 x <4 x i32>]) %sret_box, i32 zeroext %28)
  %sret_box.sums_ptr = getelementptr inbounds i8, ptr %sret_box, i32 16
  %29 = call i32 @julia_body_262u271(ptr addrspace(1) %"in::LLVMPtr", i64 1)
  %30 = zext i32 %29 to i64
  %31 = and i64 %30, 3
  %32 = add i64 %31, 1
  %33 = sub i64 %32, 1
  %34 = getelementptr inbounds i32, ptr %sret_box.sums_ptr, i64 %33
  %.unbox = load i32, ptr %34, align 4
  call void @julia_body_262u272(ptr addrspace(1) %"out::LLVMPtr", i64 8, i32 %.unbox)
  %35 = call i32 @julia_body_262u273(ptr addrspace(1) %"in::LLVMPtr", i64 2)
  %36 = call i32 @julia_body_262u274(ptr addrspace(1) %"in::LLVMPtr", i64 3)
  call void @numbers(ptr noalias nocapture noundef sret([2 x i128]) %sret_box18, i32 zeroext %35, i32 zeroext %36)
  %37 = call i32 @julia_body_262u276(ptr addrspace(1) %"in::LLVMPtr", i64 4)
  %38 = zext i32 %37 to i64
  %39 = and i64 %38, 1
  %40 = add i64 %39, 1
  %41 = sub i64 %40, 1
  %42 = getelementptr inbounds i128, ptr %sret_box18, i64 %41
  %43 = call i32 @julia_body_262u277(ptr addrspace(1) %"in::LLVMPtr", i64 5)
  %44 = zext i32 %43 to i64
  %45 = and i64 %44, 127
  %46 = icmp sle i64 0, %45
  %.unbox19 = load i128, ptr %42, align 16
  %47 = zext i64 %45 to i128
  %48 = lshr i128 %.unbox19, %47
  %49 = icmp uge i64 %45, 128
  %50 = select i1 %49, i128 0, i128 %48
  %51 = sub i64 0, %45
  %.unbox20 = load i128, ptr %42, align 16
  %52 = zext i64 %51 to i128
  %53 = shl i128 %.unbox20, %52
  %54 = icmp uge i64 %51, 128
  %55 = select i1 %54, i128 0, i128 %53
  %ifelse_cond = xor i1 %46, true
  %56 = select i1 %ifelse_cond, i128 %55, i128 %50
  %57 = trunc i128 %56 to i32
  call void @julia_body_262u278(ptr addrspace(1) %"out::LLVMPtr", i64 9, i32 %57)
  ret void
}

; Function Attrs: noinline optnone
define nonnull ptr @jfptr_body_263(ptr %"function::Core.Function", ptr noalias nocapture noundef readonly %"args::Any[]", i32 %"nargs::UInt32") #1 {
top:
  %pgcstack = call ptr @julia.get_pgcstack()
  %0 = getelementptr inbounds i8, ptr %"args::Any[]", i32 0
  %1 = load ptr, ptr %0, align 8
  %2 = getelementptr inbounds i8, ptr %"args::Any[]", i32 8
  %3 = load ptr, ptr %2, align 8
  %.unbox = load ptr addrspace(1), ptr %1, align 8
  %.unbox1 = load ptr addrspace(1), ptr %3, align 8
  call void @body(ptr addrspace(1) %.unbox, ptr addrspace(1) %.unbox1)
  %jl_nothing = load ptr, ptr @jl_nothing, align 8
  ret ptr %jl_nothing
}

declare ptr @julia.get_pgcstack()

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: readwrite)
declare void @llvm.memcpy.p0.p0.i64(ptr noalias nocapture writeonly, ptr noalias nocapture readonly, i64, i1 immarg) #2

declare void @rows(ptr noalias nocapture noundef sret([2 x <4 x i32>]), i32 zeroext) #0

declare void @numbers(ptr noalias nocapture noundef sret([2 x i128]), i32 zeroext, i32 zeroext) #0

; Function Attrs: alwaysinline
define internal ptr @julia_body_262u266() #3 {
  %slot = call ptr @julia.gpu.alloca(i64 32, i64 4)
  ret ptr %slot
}

declare ptr @julia.gpu.alloca(i64, i64)

; Function Attrs: alwaysinline
define internal i32 @julia_body_262u267(ptr addrspace(1) %0, i64 %1) #3 {
  %p = getelementptr inbounds i32, ptr addrspace(1) %0, i64 %1
  %v = load i32, ptr addrspace(1) %p, align 4
  ret i32 %v
}

; Function Attrs: alwaysinline
define internal void @julia_body_262u268(ptr addrspace(1) %0, i64 %1, i32 %2) #3 {
  %p = getelementptr inbounds i32, ptr addrspace(1) %0, i64 %1
  store i32 %2, ptr addrspace(1) %p, align 4
  ret void
}

; Function Attrs: alwaysinline
define internal i32 @julia_body_262u269(ptr addrspace(1) %0, i64 %1) #3 {
  %p = getelementptr inbounds i32, ptr addrspace(1) %0, i64 %1
  %v = load i32, ptr addrspace(1) %p, align 4
  ret i32 %v
}

; Function Attrs: alwaysinline
define internal i32 @julia_body_262u271(ptr addrspace(1) %0, i64 %1) #3 {
  %p = getelementptr inbounds i32, ptr addrspace(1) %0, i64 %1
  %v = load i32, ptr addrspace(1) %p, align 4
  ret i32 %v
}

; Function Attrs: alwaysinline
define internal void @julia_body_262u272(ptr addrspace(1) %0, i64 %1, i32 %2) #3 {
  %p = getelementptr inbounds i32, ptr addrspace(1) %0, i64 %1
  store i32 %2, ptr addrspace(1) %p, align 4
  ret void
}

; Function Attrs: alwaysinline
define internal i32 @julia_body_262u273(ptr addrspace(1) %0, i64 %1) #3 {
  %p = getelementptr inbounds i32, ptr addrspace(1) %0, i64 %1
  %v = load i32, ptr addrspace(1) %p, align 4
  ret i32 %v
}

; Function Attrs: alwaysinline
define internal i32 @julia_body_262u274(ptr addrspace(1) %0, i64 %1) #3 {
  %p = getelementptr inbounds i32, ptr addrspace(1) %0, i64 %1
  %v = load i32, ptr addrspace(1) %p, align 4
  ret i32 %v
}

; Function Attrs: alwaysinline
define internal i32 @julia_body_262u276(ptr addrspace(1) %0, i64 %1) #3 {
  %p = getelementptr inbounds i32, ptr addrspace(1) %0, i64 %1
  %v = load i32, ptr addrspace(1) %p, align 4
  ret i32 %v
}

; Function Attrs: alwaysinline
define internal i32 @julia_body_262u277(ptr addrspace(1) %0, i64 %1) #3 {
  %p = getelementptr inbounds i32, ptr addrspace(1) %0, i64 %1
  %v = load i32, ptr addrspace(1) %p, align 4
  ret i32 %v
}

; Function Attrs: alwaysinline
define internal void @julia_body_262u278(ptr addrspace(1) %0, i64 %1, i32 %2) #3 {
  %p = getelementptr inbounds i32, ptr addrspace(1) %0, i64 %1
  store i32 %2, ptr addrspace(1) %p, align 4
  ret void
}

attributes #0 = { "frame-pointer"="all" "probe-stack"="inline-asm" }
attributes #1 = { noinline optnone "frame-pointer"="all" "probe-stack"="inline-asm" }
attributes #2 = { nocallback nofree nounwind willreturn memory(argmem: readwrite) }
attributes #3 = { alwaysinline }

!llvm.module.flags = !{!0, !1, !2, !3}

!0 = !{i32 2, !"Dwarf Version", i32 4}
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !{i32 1, !"stack-protector-guard", !""}
!3 = !{i32 1, !"override-stack-alignment", i32 0}
