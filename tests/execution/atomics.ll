; Atomic operations on private memory, which no other thread can see.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 16, i1 false)
  %i = and i32 %x, 3
  %p = getelementptr inbounds i32, ptr %a, i32 %i
  %old = atomicrmw umax ptr %p, i32 %z monotonic, align 4
  %j = and i32 %y, 3
  %q = getelementptr inbounds i32, ptr %a, i32 %j
  %pair = cmpxchg ptr %q, i32 %z, i32 %old monotonic monotonic, align 4
  %seen = extractvalue { i32, i1 } %pair, 0
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 16, i1 false)
  %out.16 = getelementptr inbounds i8, ptr addrspace(1) %out, i64 16
  store i32 %seen, ptr addrspace(1) %out.16, align 4
  ret void
}
