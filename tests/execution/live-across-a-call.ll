; An object keeps its contents over a call whose callee has an object of its own.

define internal i8 @other(ptr addrspace(1) %from, i32 %n) noinline {
  %b = alloca [8 x i8], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %b, ptr addrspace(1) %from, i64 8, i1 false)
  %i = and i32 %n, 7
  %p = getelementptr inbounds i8, ptr %b, i32 %i
  %v = load i8, ptr %p, align 1
  ret i8 %v
}

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [10 x i8], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 10, i1 false)
  %i = and i32 %x, 7
  %p = getelementptr inbounds i8, ptr %a, i32 %i
  store i8 1, ptr %p, align 1
  %v = call i8 @other(ptr addrspace(1) %out, i32 %y)
  %j = and i32 %z, 7
  %q = getelementptr inbounds i8, ptr %a, i32 %j
  store i8 %v, ptr %q, align 1
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 10, i1 false)
  ret void
}
