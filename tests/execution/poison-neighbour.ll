; A byte that holds poison does not spread to the others in its word.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [8 x i8], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 8, i1 false)
  %i = and i32 %x, 7
  %p = getelementptr inbounds i8, ptr %a, i32 %i
  %byte = trunc i32 %y to i8
  %often.poison = shl nuw i8 %byte, 4
  store i8 %often.poison, ptr %p, align 1
  %j = xor i32 %i, 1
  %q = getelementptr inbounds i8, ptr %a, i32 %j
  %v = load i8, ptr %q, align 1
  store i8 %v, ptr addrspace(1) %out, align 4
  ret void
}
