; What cannot be split is an error that names the instruction, and the host's back end does not then abort.
; RUN: not %scratch compile -O0 %s -o %t.ll 2>&1 | FileCheck %s
; RUN: not %clang --target=spirv64 -O0 -fpass-plugin=%plugin -S %s -o %t.s 2>&1 | FileCheck %s --implicit-check-not=fatal
target triple = "spirv64-unknown-unknown"

declare spir_func void @external(i128)

define spir_kernel void @f(ptr addrspace(1) %p) !dbg !3 {
; CHECK: kernel.c:7:3: {{.*}}`%old = atomicrmw add ptr addrspace(1) %p, i128 1 {{.*}}`: the parts would not be atomic
  %old = atomicrmw add ptr addrspace(1) %p, i128 1 monotonic, !dbg !4
; CHECK: `call spir_func void @external(i128 %old)`: the external signature of the callee cannot change
  call spir_func void @external(i128 %old)
; CHECK: @llvm.ushl.sat.i128{{.*}}: the intrinsic has no form in words
  %shifted = call i128 @llvm.ushl.sat.i128(i128 %old, i128 %old)
; CHECK: `%huge = load i8192, {{.*}}`: the limit is 4096 bits
  %huge = load i8192, ptr addrspace(1) %p
; CHECK: `%many = load [300 x i128], {{.*}} 256 members
  %many = load [300 x i128], ptr addrspace(1) %p
; CHECK: `%quad = bitcast i128 %old to fp128`: a float or pointer in it is wider than 64 bits too
  %quad = bitcast i128 %old to fp128
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !DIFile(filename: "kernel.c", directory: "/")
!3 = distinct !DISubprogram(name: "f", file: !2, line: 1, type: !DISubroutineType(types: !{}), unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 7, column: 3, scope: !3)
