; Intrinsics that only describe a pointer neither keep the object in memory nor lose its interior offset.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [6 x i32], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 24, i1 false)
  %inner = getelementptr inbounds i8, ptr %a, i64 8
  %i = and i32 %x, 3
  %p = getelementptr inbounds i32, ptr %inner, i32 %i
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 4) ]
  %laundered = call ptr @llvm.launder.invariant.group.p0(ptr %p)
  %stripped = call ptr @llvm.strip.invariant.group.p0(ptr %laundered)
  %size = call i64 @llvm.objectsize.i64.p0(ptr %inner, i1 false, i1 true, i1 false)
  %enough = icmp uge i64 %size, 16
  %v = select i1 %enough, i32 %y, i32 %z
  store i32 %v, ptr %stripped, align 4
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 24, i1 false)
  ret void
}
