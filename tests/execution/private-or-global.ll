; One pointer is to a private object or to global memory, and is written through.
; HOMES: never-registers

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 16, i1 false)
  %private = addrspacecast ptr %a to ptr addrspace(4)
  %global = addrspacecast ptr addrspace(1) %out to ptr addrspace(4)
  %first = trunc i32 %x to i1
  %chosen = select i1 %first, ptr addrspace(4) %private, ptr addrspace(4) %global
  %i = and i32 %y, 3
  %p = getelementptr inbounds i32, ptr addrspace(4) %chosen, i32 %i
  %old = load i32, ptr addrspace(4) %p, align 4
  %new = add i32 %old, %z
  store i32 %new, ptr addrspace(4) %p, align 4
  %out.16 = getelementptr inbounds i8, ptr addrspace(1) %out, i64 16
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out.16, ptr %a, i64 16, i1 false)
  ret void
}
