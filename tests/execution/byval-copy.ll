; What a callee writes to its byval copy does not reach the caller's object.

define internal i32 @spoil(ptr byval([4 x i32]) align 4 %copy, i32 %m, i32 %n) noinline {
  %i = and i32 %m, 3
  %p = getelementptr inbounds i32, ptr %copy, i32 %i
  store i32 %n, ptr %p, align 4
  %j = and i32 %n, 3
  %q = getelementptr inbounds i32, ptr %copy, i32 %j
  %v = load i32, ptr %q, align 4
  ret i32 %v
}

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 16, i1 false)
  %v = call i32 @spoil(ptr byval([4 x i32]) align 4 %a, i32 %x, i32 %y)
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 16, i1 false)
  %out.16 = getelementptr inbounds i8, ptr addrspace(1) %out, i64 16
  store i32 %v, ptr addrspace(1) %out.16, align 4
  ret void
}
