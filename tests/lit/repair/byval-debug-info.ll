; The parameter's debug variable lives in the copy, not behind its cast.
; RUN: %opt -S -passes=scratch-byval %s | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; CHECK: define internal void @f(ptr addrspace(5) byval(i32) align 4 %copy) !dbg
; CHECK: #dbg_declare(ptr addrspace(5) %copy,
define internal void @f(ptr byval(i32) align 4 %copy) !dbg !3 {
    #dbg_declare(ptr %copy, !5, !DIExpression(), !4)
  store i32 1, ptr %copy
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !DIFile(filename: "kernel.c", directory: "/")
!3 = distinct !DISubprogram(name: "f", file: !2, type: !DISubroutineType(types: !{}), unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 7, scope: !3)
!5 = !DILocalVariable(name: "copy", arg: 1, scope: !3, type: !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed))
