; A front end's own object in the VGPR address space becomes registers.
; HOMES: never-shared
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @test(ptr addrspace(1) %out, <8 x i32> %words, i32 %n) {
  %a = alloca [8 x i32], align 4, addrspace(13)
  call void @llvm.amdgcn.vgpr.lifetime.start.p13(ptr addrspace(13) %a)
  store <8 x i32> %words, ptr addrspace(13) %a, align 4
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %sum = add i32 %thread, %n
  %i = and i32 %sum, 31
  %p = getelementptr i8, ptr addrspace(13) %a, i32 %i
  store i8 7, ptr addrspace(13) %p, align 1
  %v = load <8 x i32>, ptr addrspace(13) %a, align 4
  call void @llvm.amdgcn.vgpr.lifetime.end.p13(ptr addrspace(13) %a)
  %to = getelementptr inbounds <8 x i32>, ptr addrspace(1) %out, i32 %thread
  store <8 x i32> %v, ptr addrspace(1) %to, align 4
  ret void
}

declare void @llvm.amdgcn.vgpr.lifetime.start.p13(ptr addrspace(13))
declare void @llvm.amdgcn.vgpr.lifetime.end.p13(ptr addrspace(13))
