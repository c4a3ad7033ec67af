; An index is not assumed aligned: 64-bit accesses at any byte touch up to three words.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [21 x i8], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 21, i1 false)
  %from = getelementptr inbounds i8, ptr addrspace(1) %in, i64 512
  %new = load i64, ptr addrspace(1) %from, align 16
  %i = urem i32 %x, 14
  %p = getelementptr inbounds [1 x i8], ptr %a, i32 %i
  store i64 %new, ptr %p, align 1
  %j = urem i32 %y, 14
  %q = getelementptr inbounds [1 x i8], ptr %a, i32 %j
  %v = load i64, ptr %q, align 1
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 21, i1 false)
  %out.128 = getelementptr inbounds i8, ptr addrspace(1) %out, i64 128
  store i64 %v, ptr addrspace(1) %out.128, align 4
  ret void
}
