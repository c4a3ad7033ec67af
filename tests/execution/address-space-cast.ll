; Accesses through a generic pointer and a private one meet in one object.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [12 x i8], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 12, i1 false)
  %i = and i32 %x, 7
  %p = getelementptr inbounds i8, ptr %a, i32 %i
  %generic = addrspacecast ptr %p to ptr addrspace(4)
  %j = and i32 %y, 3
  %q = getelementptr inbounds i8, ptr addrspace(4) %generic, i32 %j
  store i8 9, ptr addrspace(4) %q, align 1
  %private = addrspacecast ptr addrspace(4) %q to ptr
  %r = getelementptr inbounds i8, ptr %private, i32 1
  store i8 11, ptr %r, align 1
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 12, i1 false)
  ret void
}
