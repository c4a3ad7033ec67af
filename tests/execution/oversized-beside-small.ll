; An object that fits nowhere does not stop a small one from moving.
; HOMES: one-stays

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %big = alloca [5000 x i32], align 4
  %small = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %small, ptr addrspace(1) %in, i64 16, i1 false)
  %i = urem i32 %x, 5000
  %p = getelementptr inbounds i32, ptr %big, i32 %i
  store i32 %y, ptr %p, align 4
  %k = and i32 %y, 4095
  %other = getelementptr inbounds i32, ptr %big, i32 %k
  store i32 %z, ptr %other, align 4
  %j = and i32 %z, 3
  %q = getelementptr inbounds i32, ptr %small, i32 %j
  store i32 %x, ptr %q, align 4
  %v = load i32, ptr %p, align 4
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %small, i64 16, i1 false)
  %out.16 = getelementptr inbounds i8, ptr addrspace(1) %out, i64 16
  store i32 %v, ptr addrspace(1) %out.16, align 4
  ret void
}
