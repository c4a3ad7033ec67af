; A pointer into one of two objects of different sizes and alignments.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [7 x i8], align 1
  %b = alloca [3 x i64], align 8
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %out, i64 7, i1 false)
  call void @llvm.memcpy.p0.p1.i64(ptr %b, ptr addrspace(1) %in, i64 24, i1 false)
  %inner = getelementptr inbounds i8, ptr %b, i64 16
  %first = trunc i32 %x to i1
  %chosen = select i1 %first, ptr %a, ptr %inner
  %i = and i32 %y, 3
  %p = getelementptr inbounds i8, ptr %chosen, i32 %i
  store i32 %z, ptr %p, align 1
  %out.8 = getelementptr inbounds i8, ptr addrspace(1) %out, i64 8
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out.8, ptr %a, i64 7, i1 false)
  %out.16 = getelementptr inbounds i8, ptr addrspace(1) %out, i64 16
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out.16, ptr %b, i64 24, i1 false)
  ret void
}
