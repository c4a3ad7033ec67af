; A vector of three 16-bit lanes, whose size is neither a word nor a power of two.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [24 x i8], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 24, i1 false)
  %from = getelementptr inbounds i8, ptr addrspace(1) %in, i64 512
  %new = load <3 x i16>, ptr addrspace(1) %from, align 16
  %i = urem i32 %x, 10
  %p = getelementptr inbounds [2 x i8], ptr %a, i32 %i
  store <3 x i16> %new, ptr %p, align 2
  %j = urem i32 %y, 10
  %q = getelementptr inbounds [2 x i8], ptr %a, i32 %j
  %v = load <3 x i16>, ptr %q, align 2
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 24, i1 false)
  %out.128 = getelementptr inbounds i8, ptr addrspace(1) %out, i64 128
  store <3 x i16> %v, ptr addrspace(1) %out.128, align 4
  ret void
}
