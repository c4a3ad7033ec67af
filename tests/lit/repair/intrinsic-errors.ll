; Each bad call is an error at that call.
; RUN: not %scratch compile -O0 %s -o %t.ll 2>&1 | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

declare ptr @scratch.alloca(i64, i64)
declare ptr @julia.gpu.alloca.16()
declare i16 @julia.gpu.alloca(i64, i64)

define void @f(i64 %n, ptr %out) !dbg !3 {
; CHECK: kernel.c:7:3: in function f {{.*}}scratch.alloca: the size is not a constant
  call ptr @scratch.alloca(i64 %n, i64 4), !dbg !4
; CHECK: the alignment is not a constant
  call ptr @scratch.alloca(i64 4, i64 %n)
; CHECK: the alignment 12 is not a power of two
  call ptr @scratch.alloca(i64 0, i64 12)
; CHECK: the alignment 0 is not a power of two
  call ptr @scratch.alloca(i64 4, i64 0)
; CHECK: the alignment 8589934592 is more than LLVM supports
  call ptr @scratch.alloca(i64 4, i64 8589934592)
; CHECK: the size 4294967296 is more than private memory can address
  call ptr @scratch.alloca(i64 4294967296, i64 4)
; CHECK: expected two integer operands
  call ptr @scratch.alloca(i64 4)
; CHECK: expected julia.gpu.alloca.<bytes>.<align>
  call ptr @julia.gpu.alloca.16()
; CHECK: the result must be a pointer, or an integer that can hold one
  call i16 @julia.gpu.alloca(i64 4, i64 4)
; CHECK: scratch.alloca can only be called
  store ptr @scratch.alloca, ptr %out
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !DIFile(filename: "kernel.c", directory: "/")
!3 = distinct !DISubprogram(name: "f", file: !2, line: 1, type: !DISubroutineType(types: !{}), unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 7, column: 3, scope: !3)
