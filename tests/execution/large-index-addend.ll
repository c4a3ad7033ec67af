; Without its large constant, the index times the element's size would overflow.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [8 x i32], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 32, i1 false)
  %low = and i32 %x, 7
  %biased = xor i32 %low, 1073741825
  %i = add nsw i32 %biased, -1073741824
  %p = getelementptr inbounds i32, ptr %a, i32 %i
  store i32 %z, ptr %p, align 4
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 32, i1 false)
  ret void
}
