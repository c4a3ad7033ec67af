; Pointers into an object are stored in another, and only read from there as pointers.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %cells = alloca [4 x i32], align 4
  %holder = alloca [2 x ptr addrspace(4)], align 8
  call void @llvm.memcpy.p0.p1.i64(ptr %cells, ptr addrspace(1) %in, i64 16, i1 false)
  %first = addrspacecast ptr %cells to ptr addrspace(4)
  %second = getelementptr inbounds i32, ptr addrspace(4) %first, i32 2
  %i = and i32 %x, 1
  %other = xor i32 %i, 1
  %p = getelementptr inbounds i64, ptr %holder, i32 %i
  %q = getelementptr inbounds i64, ptr %holder, i32 %other
  store ptr addrspace(4) %first, ptr %p, align 8
  store ptr addrspace(4) %second, ptr %q, align 8
  %j = and i32 %y, 1
  %r = getelementptr inbounds i64, ptr %holder, i32 %j
  %picked = load ptr addrspace(4), ptr %r, align 8
  store i32 %z, ptr addrspace(4) %picked, align 4
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %cells, i64 16, i1 false)
  ret void
}
