; A whole object is set, then parts of it at run-time offsets, one of a run-time length.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [22 x i8], align 4
  %byte = trunc i32 %z to i8
  call void @llvm.memset.p0.i64(ptr align 4 %a, i8 %byte, i64 22, i1 false)
  %i = and i32 %x, 15
  %p = getelementptr inbounds i8, ptr %a, i32 %i
  call void @llvm.memset.p0.i64(ptr %p, i8 -91, i64 7, i1 false)
  %j = and i32 %y, 7
  %q = getelementptr inbounds i8, ptr %a, i32 %j
  call void @llvm.memset.p0.i32(ptr %q, i8 3, i32 %i, i1 false)
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 22, i1 false)
  ret void
}
