; A struct has an array of no elements among its members.

%record = type { i32, [0 x i64], [6 x i32] }

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %r = alloca %record, align 8
  call void @llvm.memcpy.p0.p1.i64(ptr %r, ptr addrspace(1) %in, i64 32, i1 false)
  %i = urem i32 %x, 6
  %p = getelementptr inbounds %record, ptr %r, i32 0, i32 2, i32 %i
  store i32 %y, ptr %p, align 4
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %r, i64 32, i1 false)
  ret void
}
