; Overlapping moves in either direction, of a constant and of a run-time length.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [24 x i8], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 24, i1 false)
  %i = and i32 %x, 7
  %j = and i32 %y, 7
  %p = getelementptr inbounds i8, ptr %a, i32 %i
  %q = getelementptr inbounds i8, ptr %a, i32 %j
  call void @llvm.memmove.p0.p0.i64(ptr %q, ptr %p, i64 13, i1 false)
  %length = and i32 %z, 15
  call void @llvm.memmove.p0.p0.i32(ptr %p, ptr %q, i32 %length, i1 false)
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 24, i1 false)
  ret void
}
