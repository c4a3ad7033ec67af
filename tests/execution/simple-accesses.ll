; Only what the VGPR address space takes: a whole memset, and aligned bytes, halves and words, with lifetimes.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [6 x i32], align 4
  call void @llvm.lifetime.start.p0(i64 -1, ptr %a)
  call void @llvm.memset.p0.i64(ptr align 4 %a, i8 51, i64 24, i1 false)
  %i = urem i32 %x, 24
  %p = getelementptr inbounds i8, ptr %a, i32 %i
  store i8 7, ptr %p, align 1
  %j = urem i32 %y, 12
  %q = getelementptr inbounds i16, ptr %a, i32 %j
  store i16 -2, ptr %q, align 2
  %k = urem i32 %z, 3
  %r = getelementptr inbounds i32, ptr %a, i32 %k
  %v = load <4 x i32>, ptr %r, align 4
  call void @llvm.lifetime.end.p0(i64 -1, ptr %a)
  store <4 x i32> %v, ptr addrspace(1) %out, align 4
  ret void
}
