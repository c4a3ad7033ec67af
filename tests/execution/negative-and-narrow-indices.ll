; Indices of 8 and 16 bits are sign-extended, and one of 64 bits counts back from the end.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [8 x i32], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 32, i1 false)
  %middle = getelementptr inbounds i8, ptr %a, i64 16
  %x8 = trunc i32 %x to i8
  %i = ashr i8 %x8, 5
  %p = getelementptr inbounds i32, ptr %middle, i8 %i
  store i32 %z, ptr %p, align 4
  %y16 = trunc i32 %y to i16
  %j = ashr i16 %y16, 11
  %q = getelementptr inbounds i8, ptr %middle, i16 %j
  store i8 %x8, ptr %q, align 1
  %end = getelementptr inbounds i8, ptr %a, i64 32
  %back = or i32 %z, -8
  %k = sext i32 %back to i64
  %r = getelementptr inbounds i32, ptr %end, i64 %k
  %v = load i32, ptr %r, align 4
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 32, i1 false)
  %out.32 = getelementptr inbounds i8, ptr addrspace(1) %out, i64 32
  store i32 %v, ptr addrspace(1) %out.32, align 4
  ret void
}
