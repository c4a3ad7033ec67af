; Partial copies between two objects keep their interior offsets, constant and run-time.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [20 x i8], align 4
  %b = alloca [24 x i8], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 20, i1 false)
  call void @llvm.memcpy.p0.p1.i64(ptr %b, ptr addrspace(1) %out, i64 24, i1 false)
  %i = and i32 %x, 7
  %j = and i32 %y, 7
  %p = getelementptr inbounds i8, ptr %a, i32 %i
  %q = getelementptr inbounds i8, ptr %b, i32 %j
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %p, i64 9, i1 false)
  %tail = getelementptr inbounds i8, ptr %b, i64 14
  %length = urem i32 %z, 11
  call void @llvm.memcpy.p0.p0.i32(ptr %p, ptr %tail, i32 %length, i1 false)
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 20, i1 false)
  %out.32 = getelementptr inbounds i8, ptr addrspace(1) %out, i64 32
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out.32, ptr %b, i64 24, i1 false)
  ret void
}
