; A debug variable that held a wide value is shown as optimised out, never as one word of it.
; RUN: %opt -S -passes=scratch-i128 < %s | FileCheck %s --implicit-check-not='{{i(96|128)}}'
target triple = "spirv64-unknown-unknown"

; CHECK: #dbg_value(i64 poison,
define spir_kernel void @f(ptr addrspace(1) %p) !dbg !3 {
  %v = load i128, ptr addrspace(1) %p
    #dbg_value(i128 %v, !5, !DIExpression(), !4)
  store volatile i128 %v, ptr addrspace(1) %p
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !DIFile(filename: "kernel.c", directory: "/")
!3 = distinct !DISubprogram(name: "f", file: !2, line: 1, type: !DISubroutineType(types: !{}), unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 7, column: 3, scope: !3)
!5 = !DILocalVariable(name: "v", scope: !3, type: !DIBasicType(name: "wide", size: 128, encoding: DW_ATE_signed))
