; Pointers compare by offset within an object, and unequal between two.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [4 x i32], align 4
  %b = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 16, i1 false)
  call void @llvm.memcpy.p0.p1.i64(ptr %b, ptr addrspace(1) %out, i64 16, i1 false)
  %i = and i32 %x, 1
  %j = and i32 %y, 1
  %p = getelementptr inbounds i32, ptr %a, i32 %i
  %q = getelementptr inbounds i32, ptr %a, i32 %j
  %r = getelementptr inbounds i32, ptr %b, i32 %j
  %first = trunc i32 %z to i1
  %either = select i1 %first, ptr %q, ptr %r
  %below = icmp ult ptr %p, %q
  %same = icmp eq ptr %p, %either
  %one = select i1 %below, i32 1, i32 2
  %other = select i1 %same, i32 3, i32 4
  store i32 %one, ptr %p, align 4
  store i32 %other, ptr %either, align 4
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 16, i1 false)
  %out.16 = getelementptr inbounds i8, ptr addrspace(1) %out, i64 16
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out.16, ptr %b, i64 16, i1 false)
  ret void
}
