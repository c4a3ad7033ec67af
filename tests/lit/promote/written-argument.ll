; Of a copied argument, only the word that is written needs a home of its own.
; RUN: %opt -S -passes='scratch<target=gfx942>' -pass-remarks=scratch %s 2>&1 | FileCheck %s --implicit-check-not=alloca
; CHECK: `copy` (1024 B) has the home argument
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel(ptr addrspace(1) %out, ptr addrspace(4) byref([256 x i32]) align 4 %table) {
  %copy = alloca [256 x i32], align 4, addrspace(5)
  call void @llvm.memcpy(ptr addrspace(5) align 4 %copy, ptr addrspace(4) align 4 %table, i64 1024, i1 false)
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  store i32 %thread, ptr addrspace(5) %copy
  %at = getelementptr inbounds i32, ptr addrspace(5) %copy, i32 %thread
  %entry = load i32, ptr addrspace(5) %at
  store i32 %entry, ptr addrspace(1) %out
  ret void
}
