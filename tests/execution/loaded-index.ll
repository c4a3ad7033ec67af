; A value loaded from one object is, with nothing between, an index into it and into another.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [4 x i32], align 4
  %b = alloca [4 x i32], align 4
  store [4 x i32] [i32 2, i32 0, i32 3, i32 1], ptr %a, align 4
  store [4 x i32] [i32 1, i32 3, i32 0, i32 2], ptr %b, align 4
  %i = and i32 %x, 3
  %p = getelementptr inbounds i32, ptr %a, i32 %i
  %j = load i32, ptr %p, align 4
  %q = getelementptr inbounds i32, ptr %a, i32 %j
  %k = load i32, ptr %q, align 4
  %r = getelementptr inbounds i32, ptr %b, i32 %k
  %l = load i32, ptr %r, align 4
  store i32 %j, ptr %r, align 4
  %s = getelementptr inbounds i32, ptr %a, i32 %l
  store i32 %k, ptr %s, align 4
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 16, i1 false)
  %out.16 = getelementptr inbounds i8, ptr addrspace(1) %out, i64 16
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out.16, ptr %b, i64 16, i1 false)
  ret void
}
