; A variable that lives in a moved alloca follows it. One that points to it keeps its type.
; RUN: %scratch compile -O0 %s --emit ll -o - | FileCheck %s
; RUN: %opt -disable-verify -disable-auto-upgrade-debug-info -S -passes='scratch-alloca-addrspace,verify' %s | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; CHECK: #dbg_declare(ptr addrspace(5) %a,
; CHECK-NEXT: #dbg_value(ptr %a.cast,
define void @f() !dbg !3 {
  %a = alloca i32
    #dbg_declare(ptr %a, !5, !DIExpression(), !4)
    #dbg_value(ptr %a, !6, !DIExpression(), !4)
  store volatile i32 1, ptr %a
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !DIFile(filename: "kernel.c", directory: "/")
!3 = distinct !DISubprogram(name: "f", file: !2, line: 1, type: !DISubroutineType(types: !{}), unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 7, column: 3, scope: !3)
!5 = !DILocalVariable(name: "a", scope: !3, type: !7)
!6 = !DILocalVariable(name: "p", scope: !3, type: !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !7, size: 64))
!7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
