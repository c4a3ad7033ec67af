; 128-bit accesses at run-time offsets.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [48 x i8], align 16
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 48, i1 false)
  %from = getelementptr inbounds i8, ptr addrspace(1) %in, i64 512
  %new = load i128, ptr addrspace(1) %from, align 16
  %i = urem i32 %x, 3
  %p = getelementptr inbounds [16 x i8], ptr %a, i32 %i
  store i128 %new, ptr %p, align 16
  %j = urem i32 %y, 3
  %q = getelementptr inbounds [16 x i8], ptr %a, i32 %j
  %v = load i128, ptr %q, align 16
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 48, i1 false)
  %out.128 = getelementptr inbounds i8, ptr addrspace(1) %out, i64 128
  store i128 %v, ptr addrspace(1) %out.128, align 4
  ret void
}
